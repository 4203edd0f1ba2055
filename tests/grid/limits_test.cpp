// Deadlines, bounds, and the end of a node.

#include "../support/grid.hpp"

#include <future>
#include <malloc.h>

using namespace test;
namespace limits = partita::limits;

TEST_CASE(
    "a call to a stuck partition ends at its deadline as unknown, and a read as not applied") {
  grid cluster;
  const auto map = cluster.open(0, GENERATE(0, 1));
  const auto key = key_held_by(map, {GENERATE(0U, 1U)});
  const auto hasty = map.with_timeout(50ms);
  const gate held_up;
  const auto start = std::chrono::steady_clock::now();
  const auto write = error_of([&] { return hasty.execute_on_key(key, wait_at_gate{}); });
  CHECK(std::chrono::steady_clock::now() - start >= 50ms);
  check_error(write, errc::timeout, {"counters", "wait_at_gate", "member ", "with_timeout"});
  CHECK(write.outcome() == outcome::unknown);
  CHECK(error_of([&] { return hasty.get(key); }).outcome() == outcome::not_applied);
  check_error(hasty.execute_on_keys({key}, add{0}).at(key).error(), errc::timeout);
  CHECK(error_of([&] { return hasty.execute_on_entries(add{0}); }).outcome() == outcome::unknown);
  gate::open();
  CHECK(map.get(key) == 1);
}

TEST_CASE("deadlines pass while processors hold every worker") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("stuck").with_timeout(20ms);
  const gate held_up;
  std::vector<partita::future<std::int64_t>> calls;
  for (const auto& key : keys(2000))
    calls.push_back(map.submit_to_key(key, wait_at_gate{}));
  for (const auto& call : calls)
    REQUIRE(error_of([&] { return call.get(); }).code() == errc::timeout);
}

TEST_CASE("a processor that has been slow gets no borrowed thread") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("paced");
  const auto nap = [](const counter&, int length) {
    std::this_thread::sleep_for(std::chrono::milliseconds{length});
    return std::hash<std::thread::id>{}(std::this_thread::get_id());
  };
  const auto runs_here = [&](int milliseconds) {
    return map.execute_on_key("a", nap, milliseconds) ==
           std::hash<std::thread::id>{}(std::this_thread::get_id());
  };
  CHECK_FALSE(runs_here(0));
  // On a busy machine nothing is quick, so the test gives the type its good record.
  using routine =
      partita::detail::routine_for<std::string, std::int64_t, decltype(partita::bind(nap, 0))>;
  CHECK(eventually([&] { return routine::type().credit = 4096, runs_here(0); }));
  runs_here(200);
  CHECK_FALSE(runs_here(0));
}

TEST_CASE("a frozen partition holds a bounded number of calls, and none of them lies") {
  grid cluster{3, {.max_calls_in_flight = 1000}};
  const auto map = cluster.open(0, 0);
  const auto key = key_held_by(map, {GENERATE(0U, 1U)});
  const gate held_up;
  const auto first = map.with_timeout(5min).submit_to_key(key, wait_at_gate{});
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));

  std::vector<partita::future<std::int64_t>> calls;
  std::size_t most_in_flight = 0;
  for (const auto hasty = map.with_timeout(2ms); calls.size() < 100'000;) {
    calls.push_back(hasty.submit_to_key(key, add{1}));
    most_in_flight = std::max(most_in_flight, cluster[0].stats().calls_in_flight);
  }
  gate::open();
  std::int64_t acknowledged = first.get();
  std::int64_t unknown = 0;
  for (const auto& call : calls) {
    try {
      acknowledged += call.get() > 0 ? 1 : 0;
    } catch (const partita::error& failure) {
      unknown += failure.outcome() == outcome::unknown ? 1 : 0;
    }
  }
  const auto value = map.get(key).value();
  CHECK(most_in_flight <= 1000);
  CHECK(acknowledged <= value);
  CHECK(value <= acknowledged + unknown);
  CHECK(std::cmp_less_equal(value, limits::mailbox_calls + 2000));
}

TEST_CASE("a caller that must not wait gets overloaded once its reserve is spent") {
  const partita::node node{{.max_calls_in_flight = 10}};
  const auto map = node.map<std::string, std::int64_t>("full");
  const gate held_up;
  const auto calls = map.put_async("b", 0)
                         .then([&] {
                           std::vector<partita::future<std::int64_t>> made;
                           while (made.size() < 21)
                             made.push_back(map.submit_to_key("a", wait_at_gate{}));
                           return made;
                         })
                         .get();
  check_error(error_of([&] { return calls.back().get(); }), errc::overloaded,
              {"max_calls_in_flight"});
  check_error(error_of([&] { map.with_timeout(5ms).put("b", 1); }), errc::overloaded);
  gate::open();
  CHECK(calls[19].get() == 20);
  CHECK(map.get("b") == 0);
}

TEST_CASE("what is past its size is refused, and nothing changes") {
  grid cluster{GENERATE(1U, 3U)};
  const auto map = cluster[0].map<std::string, std::string>("sizes");
  using text = partita::entry<std::string, std::string>;
  const std::string long_key(limits::key_bytes, 'k');
  const std::string large(limits::value_bytes - 100, 'v');
  map.put("a", large);
  const auto check_refused = [&](const auto& action, const std::string& what) {
    const auto failure = error_of(action);
    check_error(failure, errc::too_large, {"\"sizes\"", what, "limit"});
    CHECK(failure.outcome() == outcome::not_applied);
  };
  check_refused([&] { map.put(long_key, ""); }, "key");
  check_refused([&] { map.put("a", large + large); }, "values");
  check_refused([&] { map.put_all({{"b", ""}, {long_key, ""}}); }, "key");
  check_refused([&] { map.execute_on_key("a", [](text& e) { e.edit().append(200, 'v'); }); },
                "value");
  check_refused(
      [&] {
        return map.execute_on_key(
            "a", [](text& e) { return e.set(""), std::string(limits::value_bytes, 'r'); });
      },
      "result");
  CHECK((map.get("a") == large));
  CHECK(map.size() == 1);
}

TEST_CASE("the end of a node ends its calls, and its handles fail from then on") {
  std::optional<partita::node> node{std::in_place};
  const auto map = node->map<std::string, std::int64_t>("outlives");
  const gate held_up;
  const auto pending = map.submit_to_key("a", wait_at_gate{});
  const std::jthread opener{[&] {
    error_of([&] { return pending.get(); });
    gate::open();
  }};
  node.reset();
  check_error(error_of([&] { return pending.get(); }), errc::closed);
  check_error(error_of([&] { return map.get("a"); }), errc::closed, {"outlives"});
  check_error(error_of([&] { return map.execute_on_entries(add{1}); }), errc::closed);
  CHECK(map.get_async("a").then([](auto) { return false; }, [](auto&) { return true; }).get());
}

TEST_CASE("a node may end while threads are calling") {
  grid cluster{GENERATE(1U, 2U, 1U, 2U)};
  std::atomic<int> calls = 0;
  const auto hammer = [&, map = cluster.open()](bool waits) {
    return error_of([&] {
      for (const auto all = keys(50);; ++calls) {
        const auto& key = all[static_cast<std::size_t>(calls) % all.size()];
        waits ? map.execute_on_key(key, add{1})
              : map.submit_to_key(key, add{1}).then([](auto n) { return n; }).get();
      }
    });
  };
  std::array threads{std::async(std::launch::async, hammer, true),
                     std::async(std::launch::async, hammer, false)};
  REQUIRE(eventually([&] { return calls > 2000; }));
  cluster.stop(0);
  for (auto& thread : threads)
    check_error(thread.get(), errc::closed);
}

TEST_CASE("a node keeps nothing of the maps that are gone") {
  constexpr std::size_t maps = 1000;
  const partita::node node{{.partitions = 1}};
  const auto in_use_after = [&](int round) {
    for (std::size_t i = 0; i < maps; ++i) {
      const auto map =
          node.map<std::string, std::int64_t>(fmt::format("brief-{}-{}", round, i), {.journal = 1});
      const auto ear = map.changes().listen([](const auto& /*event*/) {});
      map.put("a", 1);
      map.destroy();
    }
    return mallinfo2().uordblks;
  };
  const auto before = in_use_after(1);
  CHECK(in_use_after(2) < before + 200 * maps);
}
