#include "../support/child.hpp"
#include "commands.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>

#include <csignal>
#include <future>
#include <list>

namespace partita::program {
namespace {

using namespace std::chrono_literals;

/// Made before any thread, it keeps the signals that ask for an end from all of them.
class stop_signals {
public:
  stop_signals() {
    sigemptyset(&all_);
    for (const int number : {SIGTERM, SIGINT, SIGHUP})
      sigaddset(&all_, number);
    if (struct sigaction now{}; sigaction(SIGHUP, nullptr, &now) == 0 && now.sa_handler == SIG_IGN)
      sigdelset(&all_, SIGHUP); // as under nohup
    pthread_sigmask(SIG_BLOCK, &all_, nullptr);
    std::ignore = std::signal(SIGPIPE, SIG_IGN); // whoever reads the log may go first
  }

  /// True once one has come.
  bool wait_for(std::chrono::milliseconds patience) {
    const timespec span{patience / 1s, std::chrono::nanoseconds{patience % 1s}.count()};
    has_come_ = has_come_ || sigtimedwait(&all_, nullptr, &span) > 0;
    return has_come_;
  }

private:
  sigset_t all_{};
  bool has_come_ = false;
};

} // namespace

exit_code run_node(config settings) {
  if (settings.role == role::client)
    throw error{errc::invalid_argument,
                "role must be member or witness, as a client serves nobody"};
  if (settings.listen.empty())
    settings.listen = "127.0.0.1:5701";
  stop_signals signals;
  auto joining = std::async(std::launch::async, [&] { return node{settings}; });
  while (joining.wait_for(10ms) != std::future_status::ready)
    // One that has just been let in has partitions to hand back.
    if (signals.wait_for(0ms) && joining.wait_for(1s) != std::future_status::ready)
      std::_Exit(0);
  const auto member = joining.get();
  auto& log = *settings.logger;
  log.info(fmt::format("Partita {} is ready at {}", version, member.self().address));
  while (!signals.wait_for(24h)) {
  }
  log.info("handing over");
  const bool has_left = member.leave();
  log.info(has_left ? "it has left the cluster" : "it has stopped");
  return has_left ? exit_code::done : exit_code::no;
}

exit_code run_dev(std::size_t members, std::uint16_t port,
                  const std::vector<std::string>& libraries) {
  constexpr std::size_t metrics_offset = 4000;
  stop_signals signals;
  std::vector<std::string> seeds;
  while (seeds.size() < members)
    seeds.push_back(fmt::format("127.0.0.1:{}", port + seeds.size()));
  std::list<apps::child> running;
  auto rows = json::array();
  for (const auto& seed : seeds) {
    const auto metrics = fmt::format("127.0.0.1:{}", port + metrics_offset + running.size());
    std::vector<std::string> command{apps::own_program(),
                                     "node",
                                     "--config=/dev/null",
                                     "--log-level=warning",
                                     "--listen=" + seed,
                                     "--metrics=" + metrics,
                                     fmt::format("--seeds={}", fmt::join(seeds, ","))};
    for (const auto& path : libraries)
      command.push_back("--libraries=" + path);
    rows.push_back({{"member", seed},
                    {"pid", running.emplace_back(command).pid()},
                    {"metrics", "http://" + metrics + "/metrics"}});
  }
  const auto has_ended = [](apps::child& each) { return each.exit_status().has_value(); };
  auto looking = read_config({}, {.call_timeout = 1s});
  looking.seeds = seeds;
  for (connection cluster{looking}; !signals.wait_for(100ms);) {
    if (const auto ended = std::ranges::find_if(running, has_ended); ended != running.end()) {
      const bool is_refused = ended->exit_status() == static_cast<int>(exit_code::usage);
      for (const auto& each : running)
        each.signal(SIGKILL);
      if (is_refused)
        throw error{errc::invalid_argument, "a member has refused its settings"};
      throw error{errc::join_failed,
                  "a member could not start; if its port is taken, pick another with --port"};
    }
    try {
      if (wait_until_safe(cluster, members, 0ms).code == exit_code::done &&
          !std::ranges::any_of(running, has_ended))
        break;
    } catch (const error&) {
      continue; // they are still starting
    }
  }
  const auto where = port == 5701 ? "" : fmt::format(" --seeds {}", seeds.front());
  print(fmt::format(
      "{}\nThe cluster is up. Try `partita increment counters hits{}` and `partita top{}`,\n"
      "or kill a member. Ctrl-C ends it.\n",
      to_text(rows), where, where));
  while (!signals.wait_for(200ms) && !std::ranges::all_of(running, has_ended)) {
  }
  for (const auto& each : running)
    each.signal(SIGTERM);
  return exit_code::done;
}

} // namespace partita::program
