#include "../support/grid.hpp"
#include "shared_types.hpp"

#include <sys/wait.h>

#include <csignal>

using namespace test;
using partita::apps::child;

namespace served {

struct audit {
  std::string operator()(const account& e) const { return e.key(); }
};

} // namespace served

PARTITA_REGISTER(served::audit, "audit");

namespace {

/// This process as member 0, and two servers of another build.
struct with_servers {
  child start(std::size_t index) const {
    return child{{PARTITA_TEST_SERVER, ports[index], ports[0], ports[1], ports[2]}};
  }

  static void freeze(const child& server) {
    server.signal(SIGSTOP);
    siginfo_t stopped{};
    waitid(P_PID, static_cast<id_t>(server.pid()), &stopped, WSTOPPED);
  }

  std::vector<std::string> ports = partita::apps::free_ports(3);
  child first = start(1);
  child second = start(2);
  log_book log;
  partita::node node{{.listen = ports[0],
                      .seeds = ports,
                      .max_calls_in_flight = 1000,
                      .logger = log.logger(),
                      .failure_timeout = 5min,
                      .leave_timeout = {}}};
  counters map = node.map<std::string, std::int64_t>("accounts");
};

} // namespace

TEST_CASE_METHOD(with_servers, "a server that was built apart runs what it has registered") {
  const auto key = key_held_by(map, {1, 2});
  CHECK(map.execute_on_key(key, served::deposit{}, 60) == 60);
  CHECK(map.compute(key, served::doubled{}) == 120);
  CHECK(map.execute_on_entries(served::audit{}, served::is_rich{}).at(key).value() == key);
  CHECK(copies(map, key) == held(2, 120));
  map.execute_on_keys({key}, served::close_account{});
  CHECK(map.size() == 0);
  CHECK(node.map<int, int>("numbers", {2}).put_if_absent(1, 2));

  partita::dag graph;
  const auto all = graph.vertex(
      "all", partita::meta_supplier::prefer_local_parallelism_one(served::own_index{}));
  CHECK(node.submit(graph).collect(all) == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE_METHOD(with_servers,
                 "a type that a member lacks is an error that names both, and changes nothing") {
  const auto far = key_held_by(map, {1});
  const auto near = key_held_by(map, {0});
  const auto member = to_string(node.members()[1]);
  map.put_all({{far, 1}, {near, 1}});
  const auto failure = error_of([&] { return map.execute_on_key(far, add{1}); });
  check_error(failure, errc::unknown_type, {"test::add", member, "PARTITA_REGISTER"});
  CHECK(failure.outcome() == outcome::not_applied);
  check_error(error_of([&] { map.execute_on_key(far, [](counter&) {}); }), errc::unknown_type,
              {"identical builds"});
  check_error(error_of([&] { return map.execute_on_keys({near, far}, add{1}); }),
              errc::unknown_type, {"test::add", member});
  check_error(error_of([&] {
                return map.execute_on_entries(served::close_account{},
                                              [](auto&, auto&) { return true; });
              }),
              errc::unknown_type, {"predicate"});
  check_error(error_of([&] { return node.map<int, std::string>("texts"); }), errc::unknown_type,
              {"map<int, std::string>", member, "PARTITA_REGISTER_MAP"});
  CHECK(map.get(near) == 1);
  CHECK(map.get(far) == 1);

  partita::dag graph;
  graph.vertex("new", partita::meta_supplier::of([] { return served::own_index{}; }));
  check_error(error_of([&] { node.submit(graph).join(); }), errc::unknown_type,
              {"\"new\"", "lambda"});
}

TEST_CASE_METHOD(with_servers, "a member that lacks a processor still holds its backup") {
  const auto key = key_held_by(map, {0, 1});
  CHECK(map.execute_on_key(key, add{5}) == 5);
  CHECK(map.execute_on_key(key, add{5}) == 10);
  CHECK(copies(map, key) == held(2, 10));
  CHECK(node.stats().repairs == 1);
}

TEST_CASE_METHOD(with_servers,
                 "nothing is answered while the backup is frozen, and all after its thaw") {
  const auto key = key_held_by(map, {GENERATE(0U, 1U), 2});
  freeze(second);
  const auto patient = map.with_timeout(5min);
  const auto write = patient.submit_to_key(key, served::deposit{}, 1);
  const auto read = patient.get_async(key);
  const auto scan = patient.submit_to_entries(served::audit{});
  check_error(error_of([&] { return map.with_timeout(100ms).get(key); }), errc::timeout);
  CHECK_FALSE((write.ready() || read.ready() || scan.ready()));
  second.signal(SIGCONT);
  CHECK(write.get() == 1);
  CHECK(read.get() == 1);
  CHECK(scan.get().size() == 1);
}

TEST_CASE_METHOD(with_servers,
                 "calls wait while a frozen member's link is full, and apply in order") {
  const auto key = key_held_by(map, {1, 2}) + std::string(60'000, ' ');
  freeze(first);
  freeze(second);
  const auto patient = map.with_timeout(5min);
  std::vector<partita::future<std::int64_t>> calls;
  while (calls.size() < 900) // more than a link takes
    calls.push_back(patient.submit_to_key(key, served::deposit{}, 1));
  CHECK(error_of([&] { return map.with_timeout(20ms).put(key, 0); }).outcome() ==
        outcome::not_applied);
  first.signal(SIGCONT);
  second.signal(SIGCONT);
  for (std::int64_t expected = 0; const auto& call : calls)
    REQUIRE(call.get() == ++expected);
}

TEST_CASE_METHOD(with_servers, "calls that are under way when a member is killed apply once") {
  const auto key = GENERATE(true, false) ? key_held_by(map, {1, 2}) : key_held_by(map, {2, 1});
  freeze(second);
  const auto patient = map.with_timeout(5min);
  const auto single = patient.submit_to_key(key, served::deposit{}, 1);
  const auto several =
      patient.submit_to_keys({key, key_held_by(map, {0, 1})}, served::deposit{}, 1);
  const auto name = to_string(node.members()[2]);
  second.signal(SIGKILL);
  CHECK(single.get() == 1);
  CHECK(several.get().at(key).value() == 2);
  CHECK(eventually([&] { return node.health().is_settled(); }));
  CHECK(copies(map, key) == held(2, 2));
  CHECK(log.count("lost " + name) == 1);
}

TEST_CASE_METHOD(with_servers, "a program that lacks the types of a map cannot join") {
  const auto port = partita::apps::free_ports(1).front();
  const partita::node founder{{.listen = port, .logger = log.logger()}};
  founder.map<int, std::string>("texts");
  const child joiner{{"sh", "-c", "exec \"$@\" 2>&1", "sh", PARTITA_TEST_SERVER, "0", port}};
  const auto refusal = joiner.read_line();
  CHECK((mentions(refusal, "map<int, std::string> \"texts\"") &&
         mentions(refusal, "PARTITA_REGISTER_MAP")));
}
