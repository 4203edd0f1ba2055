#include "child.hpp"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

namespace partita::apps {
namespace {

template <class T>
T checked(T result, const char* what) {
  if (result < 0)
    throw std::system_error{errno, std::generic_category(), what};
  return result;
}

} // namespace

child::child(const std::vector<std::string>& command) : program_(command.front()) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const auto& word : command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");

  const auto parent = getpid();
  pid_ = checked(fork(), "fork");
  if (pid_ == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(ends[1], STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0)
      execvp(arguments.front(), arguments.data());
    _exit(127);
  }
  close(ends[1]);
  channel_.reset(fdopen(ends[0], "r"));
}

child::child(child&& other) noexcept
    : program_(std::move(other.program_)),
      pid_(std::exchange(other.pid_, 0)),
      status_(other.status_),
      channel_(std::move(other.channel_)) {}

child::~child() {
  using namespace std::chrono_literals;
  if (pid_ == 0)
    return;
  close_input();
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (!exit_status()) {
    if (std::chrono::steady_clock::now() > deadline)
      kill(pid_, SIGKILL);
    std::this_thread::sleep_for(1ms);
  }
}

void child::write_line(const std::string& line) const {
  const auto bytes = line + '\n';
  checked(send(fileno(channel_.get()), bytes.data(), bytes.size(), MSG_NOSIGNAL), program_.c_str());
}

std::string child::read_line() const {
  std::string line;
  for (int c = std::fgetc(channel_.get()); c != '\n'; c = std::fgetc(channel_.get())) {
    if (c == EOF)
      throw std::runtime_error{program_ + " ended without an answer"};
    line += static_cast<char>(c);
  }
  return line;
}

void child::signal(int number) const {
  if (!status_)
    checked(kill(pid_, number), "kill");
}

std::optional<int> child::exit_status() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) != 0)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

void child::close_input() const noexcept {
  shutdown(fileno(channel_.get()), SHUT_WR);
}

std::string own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::vector<std::string> free_ports(std::size_t count) {
  constexpr std::size_t most_held = 64;
  static std::deque<int> held;
  const int on = 1;
  std::vector<std::string> ports;
  while (ports.size() < count) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    held.push_back(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    checked(setsockopt(held.back(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
    checked(bind(held.back(), generic, size), "bind");
    checked(getsockname(held.back(), generic, &size), "getsockname");
    ports.push_back(std::to_string(ntohs(address.sin_port)));
  }
  for (; held.size() > most_held; held.pop_front())
    close(held.front());
  std::ranges::sort(ports, {}, [](const std::string& port) { return std::stoi(port); });
  return ports;
}

} // namespace partita::apps
