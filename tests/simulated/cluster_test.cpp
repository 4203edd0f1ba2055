#include "support.hpp"

#include <caf/all.hpp>

#include <filesystem>
#include <future>

namespace test {
namespace {

/// Nobody is voted out for silence, so a fault shows as it is.
const partita::config trusting{.failure_timeout = 1h}; // NOLINT(*-throwing-static-initialization)

struct time_of_entry {
  partita::timestamp operator()(const counter& e) const { return e.now(); }
};

struct blocking_counter {
  static constexpr bool blocking = true;
  std::optional<counters> map;

  void init(const partita::processor_context& context) {
    map = context.map<std::string, std::int64_t>("counters");
  }
  void complete(partita::outbox<std::int64_t>& out) const {
    out.push(map->execute_on_key("job", add{}));
  }
};

partita::dag counting_job() {
  partita::dag dag;
  dag.vertex("count", partita::meta_supplier::of([] { return blocking_counter{}; }));
  return dag;
}

/// Adds one every second, for ever.
caf::behavior metronome(caf::event_based_actor* self, const counters& map) {
  self->delayed_send(self, 1s, 1);
  return {[=](int) {
    map.submit_to_key("beats", add{});
    self->delayed_send(self, 1s, 1);
  }};
}

/// Some of everything that could make two runs differ.
std::string trace_of(std::uint64_t seed) {
  harness::cluster sim{{.members = 4, .seed = seed}};
  const auto map = open(sim, 0);
  sim.node(1).system().spawn(metronome, open(sim, 1));
  for (const auto& key : keys(20))
    open(sim, sim.random(4)).submit_to_key(key, [](counter& e) {
      e.set(static_cast<std::int64_t>(e.random() % 100));
    });
  sim.node(2).submit(counting_job()).join();
  sim.note(fmt::format("key-0 is {}", map.get("key-0").value()));
  map.submit_to_entries(add{});
  sim.step(100);
  sim.kill(3);
  sim.advance(12s);
  return sim.trace().text();
}

std::ptrdiff_t count_in(const char* folder) {
  return std::ranges::distance(std::filesystem::directory_iterator{folder});
}

TEST_CASE("a simulated cluster has no thread and no socket") {
  const auto threads = count_in("/proc/self/task");
  const auto files = count_in("/proc/self/fd");
  harness::cluster sim;
  sim.node(1).submit(counting_job()).join();
  CHECK(copies(open(sim, 2), "job") == held(2, 6));
  CHECK(count_in("/proc/self/task") == threads);
  CHECK(count_in("/proc/self/fd") == files);
}

TEST_CASE("print a trace", "[.]") {
  std::cout << trace_of(7) << "end of the trace\n" << std::flush;
}

TEST_CASE("one seed gives one trace, in another process too") {
  const partita::apps::child other{
      {partita::apps::own_program(), "print a trace", "-o", "/dev/null"}};
  std::string theirs;
  for (std::string line; (line = other.read_line()) != "end of the trace";)
    theirs += line + "\n";
  static_cast<void>(trace_of(8));
  CHECK(trace_of(7) == theirs);
  check_text(theirs, {"request", "update", "deploy_job", "is killed", "actor 0"});
}

TEST_CASE("different seeds try every order of three concurrent calls") {
  std::set<std::vector<std::int64_t>> orders;
  for (std::uint64_t seed = 0; seed < 200 && orders.size() < 6; ++seed) {
    harness::cluster sim{{.members = 4, .seed = seed, .settings = {.partitions = 8}}};
    const std::array maps{open(sim, 0), open(sim, 1), open(sim, 2)};
    const auto key = key_held_by(maps[0], {3});
    const auto calls = {maps[0].submit_to_key(key, add{}), maps[1].submit_to_key(key, add{}),
                        maps[2].submit_to_key(key, add{})};
    std::vector<std::int64_t> order;
    for (const auto& call : calls)
      order.push_back(call.get());
    orders.insert(order);
  }
  CHECK(orders.size() == 6);
}

TEST_CASE("nothing happens but in steps, and each is one message") {
  harness::cluster sim;
  const auto map = open(sim, 0);
  sim.settle();
  const auto call = map.submit_to_key(key_held_by(map, {1, 2}), add{});
  CHECK(sim.step(2) == 2);
  CHECK_FALSE(call.ready());
  CHECK(sim.step(100) <= 3);
  CHECK(call.ready());
  CHECK(sim.step() == 0);
  CHECK(sim.primary_of(map, key_held_by(map, {1, 2})) == 1);
  CHECK(sim.backups_of(map, key_held_by(map, {1, 2})) == harness::group{2});
}

TEST_CASE("a split holds messages back in order, and loses none") {
  harness::cluster sim{{.settings = trusting}};
  const auto map = open(sim, 0);
  const auto key = key_held_by(map, {1, 2});
  switch (GENERATE(0, 1, 2, 3)) {
  case 0:
    sim.split({0}, {1, 2});
    break;
  case 1:
    sim.split({1}, {2});
    break;
  case 2:
    sim.split_one_way({2}, {0});
    break;
  default:
    sim.delay(0, 1, 1min);
  }
  check_error(error_of([&] { return map.execute_on_key(key, add{}); }), errc::timeout);
  CHECK(sim.now() >= 10s);
  const std::array calls{map.submit_to_key(key, add{}), map.submit_to_key(key, add{})};
  sim.advance(1s);
  sim.heal();
  CHECK(calls[0].get() == 2);
  CHECK(calls[1].get() == 3);
}

TEST_CASE("a split leaves the other connections and the other direction alone") {
  harness::cluster sim;
  const auto map = open(sim, 0);
  sim.split_one_way({1}, {0});
  CHECK(map.execute_on_key(key_held_by(map, {1, 2}), add{}) == 1);
  sim.split({1}, {2});
  CHECK(map.execute_on_key(key_held_by(map, {0, 2}), add{}) == 1);
}

TEST_CASE("a frozen member does nothing until it thaws") {
  harness::cluster sim{{.settings = trusting}};
  const auto map = open(sim, 0, 0);
  const auto other = open(sim, 1, 0);
  sim.freeze(0);
  const std::array calls{map.submit_to_key(key_held_by(map, {0}), add{}),
                         map.submit_to_key(key_held_by(map, {1}), add{}),
                         other.submit_to_key(key_held_by(map, {0}), add{})};
  sim.advance(5s);
  CHECK(std::ranges::none_of(calls, &partita::future<std::int64_t>::ready));
  CHECK_FALSE(other.contains(key_held_by(map, {1})));
  sim.thaw(0);
  CHECK(calls[0].get() + calls[1].get() + calls[2].get() == 4);
}

TEST_CASE("a killed member's calls end as unknown, and its actors end") {
  harness::cluster sim{{.seed = GENERATE(range<std::uint64_t>(0, 5))}};
  const auto map = open(sim, 0);
  const auto other = open(sim, 1);
  const auto actor = sim.node(0).system().spawn(metronome, map);
  sim.settle();
  const auto key = key_held_by(map, {1, 2});
  const auto call = map.submit_to_key(key, add{});
  sim.kill(0);
  CHECK(error_of([&] { return call.get(); }).outcome() == outcome::unknown);
  sim.settle();
  CHECK(sim.node(0).system().registry().running() == 0);
  check_error(error_of([&] { return sim.request(actor, 1).get(); }), errc::closed);
  CHECK(other.get(key).value_or(0) <= 1);
  CHECK(sim.check_copies());
}

TEST_CASE("a call applies once, at whatever byte of whichever message its connection is cut") {
  const std::string kind = GENERATE("request", "update", "reply");
  std::size_t bytes = 0;
  for (bool is_midway = true; is_midway; ++bytes) {
    REQUIRE(bytes < 500);
    harness::cluster sim{{.seed = bytes, .settings = {.partitions = 3}}};
    const auto map = sim.client().map<std::string, std::int64_t>("counters");
    const auto trap = sim.cut_next({.kind = kind}, bytes);
    REQUIRE(map.execute_on_key("a", add{}) == 1);
    REQUIRE(copies(map, "a") == held(2, 1));
    REQUIRE(trap.has_sprung());
    sim.settle();
    is_midway =
        bytes == 0 || mentions(sim.trace().text(), fmt::format("ends {} bytes into", bytes));
  }
  CHECK(bytes > 30);
}

TEST_CASE("what a trap holds is lost with its connection") {
  harness::cluster sim{{.seed = GENERATE(range<std::uint64_t>(0, 5))}};
  const auto map = open(sim, 2);
  const auto trap = sim.hold_next({.kind = "request"});
  const auto call = map.submit_to_key(key_held_by(map, {1}), add{});
  trap.wait();
  sim.cut(2, 1);
  CHECK(call.get() == 1);
}

TEST_CASE("skew and jumps move one member's clocks, and an entry's time never falls") {
  harness::cluster sim;
  const auto map = open(sim, 0);
  const auto key = key_held_by(map, {1, 2});
  sim.skew(1, 1h);
  const auto ahead = map.execute_on_key(key, time_of_entry{});
  CHECK(std::chrono::floor<std::chrono::minutes>(ahead) == harness::start_of_time + 1h);
  sim.jump(1, -2h);
  CHECK(map.execute_on_key(key, time_of_entry{}) == ahead);

  sim.freeze(1);
  const auto call = map.submit_to_key(key, add{});
  sim.jump(0, 1min);
  check_error(error_of([&] { return call.get(); }), errc::timeout);
  CHECK(sim.now() < 1s);
}

TEST_CASE("a wait that can never end says what it waits for") {
  harness::cluster sim{{.settings = trusting, .patience = 1min}};
  const auto map = open(sim, 0);
  const auto job = sim.node(0).submit(counting_job());
  sim.split({0}, {2});
  check_text(text_of<harness::stuck>([&] { job.join(); }),
             {"60 s of virtual time", "vertex \"count\"", "0 -> 2", "split"});
  sim.freeze(0);
  check_text(text_of<harness::stuck>([&] { return map.execute_on_key("a", add{}); }),
             {"member 0 waits for map \"counters\": processor test::add", "member 0 is frozen"});
  sim.thaw(0);
  sim.heal();
  job.join();
}

TEST_CASE("a caller that waits for room runs the cluster") {
  harness::cluster sim{{.settings = {.max_calls_in_flight = 4}}};
  const auto map = open(sim, 0);
  const auto key = key_held_by(map, {1});
  for (int i = 0; i < 100; ++i)
    map.submit_to_key(key, add{});
  CHECK(map.get(key) == 100);
  sim.freeze(0);
  for (int i = 0; i < 4; ++i)
    map.submit_to_key(key, add{});
  check_error(error_of([&] { return map.get(key); }), errc::overloaded);
}

TEST_CASE("users' actors run in the schedule, on the virtual clock") {
  harness::cluster sim{{.settings = trusting}};
  const auto map = open(sim, 0);
  sim.node(1).system().spawn(metronome, open(sim, 1));
  sim.advance(60s + 500ms);
  CHECK(map.get("beats") == 60);
  sim.freeze(1);
  sim.advance(5s);
  sim.thaw(1);
  sim.advance(500ms);
  CHECK(map.get("beats") == 61);

  const auto refusing = sim.node(2).system().spawn(
      [](const counters& own) -> caf::behavior {
        return {[=](int) { return partita::to_caf(error_of([&] { return own.get("a"); })); }};
      },
      open(sim, 2));
  check_error(error_of([&] { return sim.request<int>(refusing, 1).get(); }), errc::blocking_call);
}

partita::future<std::int64_t> add_later(harness::cluster* sim, counters map) {
  co_await sim->after(1min);
  co_return co_await map.submit_to_key("a", add{});
}

TEST_CASE("a wait runs its own cluster, and leaves a real node alone") {
  harness::cluster one;
  harness::cluster other;
  grid real{2};
  const auto call = open(one, 0).submit_to_key("a", add{5});
  CHECK(add_later(&other, open(other, 0)).get() == 1);
  CHECK(real.open().execute_on_key("a", add{7}) == 7);
  CHECK(call.get() == 5);
  CHECK(one.now() < 1s);
}

TEST_CASE("when a cluster ends, nothing of the test runs again") {
  bool has_run = false;
  std::vector<partita::future<std::int64_t>> left;
  std::optional<harness::trap> trap;
  {
    harness::cluster sim;
    const auto map = open(sim, 0);
    sim.node(1).system().spawn(metronome, open(sim, 1));
    trap = sim.hold_next({});
    sim.freeze(0);
    left.push_back(add_later(&sim, map));
    left.push_back(
        map.get_async("a").then([&](const partita::result<std::optional<std::int64_t>>&) {
          has_run = true;
          return std::int64_t{1};
        }));
  }
  for (const auto& call : left)
    check_error(error_of([&] { return call.get(); }), errc::closed);
  CHECK_FALSE(has_run);
  trap->release();
  check_error(error_of([&] { trap->wait(); }), errc::closed);
}

TEST_CASE("a wrong use of the harness is a clear error") {
  const auto refuses = [](const auto& action, const std::string& part) {
    check_error(error_of(action), errc::invalid_argument, {part});
  };
  refuses([] { const harness::cluster sim{{.members = 0}}; }, "members");
  refuses([] { const harness::cluster sim{{.settings = {.partitions = 0}}}; }, "partitions");
  harness::cluster sim;
  refuses([&] { sim.kill(3); }, "no member 3");
  refuses([&] { sim.split({0, 1}, {1}); }, "both sides");
  refuses([&] { sim.advance(-1s); }, "back");
  refuses([&] { return sim.hold_next({.kind = "updat"}); }, "update, reply");
  refuses([&] { std::async(std::launch::async, [&] { sim.settle(); }).get(); }, "thread");
  check_error(error_of([&] { sim.after(1s).then([&] { sim.step(); }).get(); }),
              errc::blocking_call);
}

TEST_CASE("users' text stays text in a trace and in its diagram") {
  harness::cluster sim{{.trace_events = 2}};
  sim.note("dropped");
  sim.note("a; b\nm0->>m1: <script>#%%");
  sim.freeze(1);
  CHECK(sim.trace().text() == "(1 earlier events)\n"
                              "       0.000 ms          \"a; b\\nm0->>m1: <script>#%%\"\n"
                              "       0.000 ms  1       is frozen\n");
  check_text(sim.trace().mermaid(),
             {"sequenceDiagram\n", "Note over m1: is frozen\n",
              "m1: \"a#59; b#92;nm0-#62;#62;m1#58; #60;script#62;#35;#37;#37;\"\n"});
}

} // namespace
} // namespace test
