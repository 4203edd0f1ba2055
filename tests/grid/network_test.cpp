#include "../support/grid.hpp"

#include <partita/messages/wire/frame.hpp>

#include <netinet/in.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <future>

using namespace test;
namespace wire = partita::wire;

namespace {

/// A connection to a member of this test.
class visitor {
public:
  explicit visitor(const partita::member& host) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const auto port =
        static_cast<std::uint16_t>(std::stoi(host.address.substr(host.address.rfind(':') + 1)));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  visitor(const visitor&) = delete;
  visitor& operator=(const visitor&) = delete;
  ~visitor() { close(socket_); }

  void say(std::string_view bytes) const {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void fall_silent() const { shutdown(socket_, SHUT_WR); }

  /// Returns once the member has closed the connection.
  void wait_for_close() const {
    for (std::array<char, 256> ignored{}; recv(socket_, ignored.data(), ignored.size(), 0) > 0;) {
    }
  }

private:
  int socket_;
};

std::string greeting(const wire::message& first) {
  partita::detail::buffer bytes;
  bytes.append(wire::preamble);
  wire::write_frame(bytes, first);
  return std::string{bytes.view()};
}

partita::error refusal_of(const partita::config& settings) {
  return error_of([&] { return partita::node{settings}; });
}

} // namespace

TEST_CASE("bytes that are not the protocol close that connection with one log line") {
  using row = std::pair<std::string, std::string>;
  const auto [bytes, cause] =
      GENERATE(row{"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", "protocol"},
               row{std::string(1 << 20, '\xff'), "protocol"}, row{"PARTITA\x01", "version 1"},
               row{std::string{wire::preamble} + "\xff\xff\xff\x7f", "2147483647 bytes"},
               row{greeting(wire::hello{}).substr(0, 20), "middle of a frame"},
               row{greeting(wire::hello{"other\nname"}), "\"other\\nname\""},
               row{greeting(wire::request{}), "greeting"});
  CAPTURE(cause);
  grid cluster{2};
  const visitor stranger{cluster[0].self()};
  stranger.say(bytes);
  if (cause == "middle of a frame")
    stranger.fall_silent();
  stranger.wait_for_close();
  CHECK(eventually([&, &text = cause] { return cluster.log.count(text) == 1; }));
  CHECK(cluster.open().execute_on_keys(keys(50), add{1}).size() == 50);
  CHECK(cluster.log.count() == 1);
}

TEST_CASE("silent connections cannot pile up") {
  grid cluster{1};
  std::list<visitor> crowd;
  while (crowd.size() <= partita::limits::strangers)
    crowd.emplace_back(cluster[0].self());
  crowd.front().wait_for_close();
  CHECK(eventually([&] { return cluster.log.count("too many") == 1; }));
}

TEST_CASE("a stranger gets little memory and little of the log from a member with a secret") {
  grid cluster{1, {.secret = "correct horse battery staple"}};
  {
    // Records of 16 KiB, which begin a hello that never ends.
    const visitor stranger{cluster[0].self()};
    const auto record =
        std::string{"\x16\x03\x01\x40\x00\x01\x01\xff\xff", 9} + std::string(16'380, 'x');
    stranger.say(record + record + record);
    stranger.wait_for_close();
    CHECK(eventually([&] { return cluster.log.count("too much") == 1; }));
  }
  for (std::size_t count = 0; count < 2 * partita::limits::stranger_warnings; ++count) {
    const visitor stranger{cluster[0].self()};
    stranger.say(greeting(wire::hello{"partita", 271, partita::member_id{7}}));
    stranger.wait_for_close();
  }
  CHECK(cluster.log.count() == partita::limits::stranger_warnings);
  CHECK(cluster.open().execute_on_key("key", add{1}) == 1);
}

TEST_CASE("settings that make no sense are refused by name") {
  // Addresses from the ranges for documentation. They are refused before any socket is made.
  check_error(refusal_of({.listen = "192.0.2.1:5701"}), errc::invalid_argument,
              {"192.0.2.1", "insecure"});
  check_error(refusal_of({.listen = "0.0.0.0:5701"}), errc::invalid_argument, {"insecure"});
  check_error(refusal_of({.listen = "127.0.0.1:70000"}), errc::invalid_argument, {"host:port"});
  check_error(refusal_of({.listen = "localhost"}), errc::invalid_argument, {"host:port"});
  check_error(refusal_of({.seeds = {"5701"}}), errc::invalid_argument, {"listen"});
  check_error(refusal_of({.role = partita::role::client}), errc::invalid_argument, {"seeds"});
  check_error(refusal_of({.name = "a\nb"}), errc::invalid_argument, {"name"});
  check_error(refusal_of({.failure_timeout = 1ms}), errc::invalid_argument, {"failure_timeout"});
  check_error(refusal_of({.listen = "5701", .seeds = {"5701", "127.0.0.1:5701"}}),
              errc::invalid_argument, {"twice"});
  check_error(refusal_of({.partitions = 0}), errc::invalid_argument, {"partitions"});
  check_error(refusal_of({.call_timeout = 0s}), errc::invalid_argument, {"call_timeout"});
}

TEST_CASE("a cluster that cannot form says why") {
  const auto ports = partita::apps::free_ports(2);
  const log_book log;
  const partita::config first{.listen = ports[0], .seeds = ports, .logger = log.logger()};
  auto second = first;
  second.listen = ports[1];
  SECTION("a seed is missing") {
    second.join_timeout = 50ms;
    check_error(refusal_of(second), errc::join_failed, {"127.0.0.1:" + ports[0]});
  }
  SECTION("the port is taken") {
    const partita::node holder{{.listen = ports[0]}};
    check_error(refusal_of(first), errc::join_failed, {"in use"});
  }
  SECTION("the settings differ, until they are mended") {
    auto waiting = std::async(std::launch::async, [&] { return partita::node{first}; });
    auto wrong = second;
    wrong.partitions = 7;
    check_error(refusal_of(wrong), errc::join_failed, {"partitions", "7", "271"});
    std::ranges::reverse(second.seeds);
    second.seeds.back() = "localhost:" + second.seeds.back();
    const partita::node mended{second};
    const auto founder = waiting.get();
    CHECK(std::ranges::equal(mended.members(), founder.members()));
  }
}

TEST_CASE("members can call the moment that they have joined") {
  for (int round = 0; round < 8; ++round) {
    const auto ports = partita::apps::free_ports(3);
    const log_book log;
    std::vector<std::future<partita::node>> members;
    members.reserve(ports.size());
    for (const auto& port : ports)
      members.push_back(std::async(std::launch::async, [&] {
        partita::node node{{.listen = port, .seeds = ports, .logger = log.logger()}};
        node.map<std::string, std::int64_t>("early", {2}).execute_on_keys(keys(10), add{1});
        return node;
      }));
    std::ranges::for_each(members, &std::future<partita::node>::wait);
    CHECK(members.front().get().map<std::string, std::int64_t>("early", {2}).get("key-9") == 3);
  }
}

TEST_CASE("a member touches no global logger, signal or locale, and sleeps when it is idle") {
  const auto globals = [] {
    struct sigaction on_pipe{};
    sigaction(SIGPIPE, nullptr, &on_pipe);
    return std::tuple{spdlog::default_logger(), spdlog::get("partita"), on_pipe.sa_handler,
                      std::locale{}};
  };
  const auto before = globals();
  grid cluster;
  cluster.open().execute_on_keys(keys(100), add{1});
  CHECK((globals() == before));

  const auto wakings = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
  };
  CHECK(eventually([&] {
    const auto start = wakings();
    std::this_thread::sleep_for(200ms);
    return wakings() - start <= 12; // a heartbeat and its answers
  }));
}
