// Members that come, go, die and lose each other.

#include "support.hpp"

namespace test {
namespace {

harness::options seeded(std::size_t members = 3) {
  return {.members = members, .seed = GENERATE(range<std::uint64_t>(0, 4))};
}

counters open_on_client(harness::cluster& sim, const partita::map_options& options = {}) {
  return sim.client().map<std::string, std::int64_t>("counters", options);
}

struct store_the_clock {
  std::int64_t operator()(counter& e) const {
    e.set(std::chrono::system_clock::now().time_since_epoch().count());
    return e.value();
  }
};

TEST_CASE("the answer is lost and the primary dies: the call applies once") {
  harness::cluster sim{seeded()};
  const auto map = open_on_client(sim);
  map.put("c", 10);
  const auto answer = sim.cut_next({.kind = "reply"}, 0);
  const auto call = map.submit_to_key("c", add{1});
  answer.wait();
  sim.kill(sim.primary_of(map, "c"));
  CHECK(call.get() == 11);
  CHECK(map.get("c") == 11);
}

TEST_CASE("a value from the clock stays what the caller was told when its primary dies") {
  harness::cluster sim{seeded()};
  const auto map = open_on_client(sim);
  const auto told = map.execute_on_key("t", store_the_clock{});
  sim.kill(sim.primary_of(map, "t"));
  CHECK(map.get("t") == told);
}

TEST_CASE("an update does not overtake a repair that waits for the news of another map") {
  harness::cluster sim{seeded(4)};
  const auto map = open_on_client(sim, {.backups = 2});
  const auto all = keys(100);
  const auto key = *std::ranges::find_if(all, [&](const std::string& each) {
    return sim.primary_of(map, each) != 0 && !std::ranges::contains(sim.backups_of(map, each), 0U);
  });
  const auto head = sim.primary_of(map, key);
  const auto own = sim.node(head).map<std::string, std::int64_t>("counters", {.backups = 2});
  sim.settle();
  // Of the three copies, only the one in the middle hears of it.
  sim.hold_next({.kind = "decision", .to = head});
  sim.hold_next({.kind = "decision", .to = sim.backups_of(map, key).back()});
  const auto other = sim.node(0).map<std::string, std::int64_t>("other");
  sim.advance(10ms);
  const auto repaired = own.submit_to_key(key, store_the_clock{});
  sim.advance(10ms);
  const auto next = own.submit_to_key(key, add{1});
  sim.advance(10ms);
  sim.heal();
  CHECK(next.get() == repaired.get() + 1);
  CHECK(sim.check_copies());
}

TEST_CASE("appends keep their order while members join and leave") {
  using numbers = std::vector<int>;
  harness::cluster sim{{.settings = {.partitions = 31}}};
  const auto map = sim.client().map<std::string, numbers>("lists");
  const auto all = keys(100);
  numbers expected;
  for (int number = 0; number < 500; ++number) {
    for (const auto& key : all)
      map.submit_to_key(
          key, [](auto& e, int next) { e.exists() ? e.edit().push_back(next) : e.set({next}); },
          number);
    expected.push_back(number);
    if (number % 200 == 50)
      sim.add();
    else if (number % 200 == 150)
      sim.leave(static_cast<std::size_t>(number / 200));
  }
  for (const auto& key : all)
    REQUIRE(map.get(key) == expected);
  CHECK(sim.check_copies());
}

TEST_CASE("a partition takes calls while the last of its entries travel to a newcomer") {
  harness::cluster sim{{.members = 1, .settings = {.partitions = 1}}};
  const auto map = open_on_client(sim).with_timeout(100ms);
  for (const auto& key : keys(1000)) // which fit one snapshot
    map.put(key, 1);
  const auto entries = sim.hold_next({.kind = "transfer"});
  sim.add();
  entries.wait();
  CHECK(map.execute_on_key("late", add{5}) == 5);
  entries.release();
  sim.settle();
  CHECK(map.copies_of("late").size() == 2);
  CHECK(sim.check_copies());
}

TEST_CASE("a write during the repair outlives the primary") {
  harness::cluster sim{seeded(4)};
  const auto map = open_on_client(sim);
  map.put("k", 100);
  const auto repair = sim.hold_next({.kind = "transfer", .from = sim.primary_of(map, "k")});
  sim.kill(sim.backups_of(map, "k").front());
  repair.wait();
  const auto call = map.submit_to_key("k", add{1});
  sim.step(50);
  repair.release();
  sim.settle();
  REQUIRE(sim.node(sim.primary_of(map, "k")).health().is_safe_to_stop);
  sim.kill(sim.primary_of(map, "k"));
  CHECK(call.get() == 101);
  CHECK(map.get("k") == 101);
}

TEST_CASE("a primary that is cut off acknowledges nothing, and comes back by itself") {
  harness::cluster sim{seeded()};
  const std::size_t lone = GENERATE(0U, 1U);
  const auto map = open(sim, lone);
  const auto other = open(sim, 2);
  const auto key = key_held_by(map, {lone});
  map.put(key, 0);
  sim.split({lone}, {1 - lone, 2});
  std::vector<partita::future<std::int64_t>> calls;
  for (int i = 1; i <= 10; ++i) {
    calls.push_back(map.submit_to_key(key, add{1}));
    CHECK(other.execute_on_key(key, add{1}) == i);
  }
  CHECK(sim.now() < 3s);
  for (const auto& call : calls)
    CHECK(error_of([&] { return call.get(); }).outcome() == outcome::unknown);
  CHECK_FALSE(sim.node(lone).health().has_majority);
  sim.heal();
  sim.advance(2s);
  CHECK(map.get(key) == 10);
  CHECK(sim.node(lone).members().size() == 3);
  CHECK(sim.node(lone).health().is_settled());
}

TEST_CASE(
    "a partition whose copies die together is an error until it is reset, unless it is a cache") {
  harness::cluster sim{seeded(5)};
  const bool is_cache = GENERATE(false, true);
  const auto map = open_on_client(sim, {.cache = is_cache});
  map.put("balance", 100);
  const auto backup = sim.backups_of(map, "balance").front();
  sim.kill(sim.primary_of(map, "balance"));
  sim.kill(backup);
  sim.advance(1min);
  if (!is_cache) {
    const auto failure = error_of([&] { return map.execute_on_key("balance", add{5}); });
    check_error(failure, errc::partition_lost, {"reset the lost partitions"});
    CHECK(failure.outcome() == outcome::not_applied);
    check_error(error_of([&] { return map.size(); }), errc::partition_lost);
    const auto lost = sim.client().health().lost_partitions;
    CHECK(sim.client().reset_lost_partitions() == lost);
  }
  CHECK(map.execute_on_key("balance", add{5}) == 5);
}

TEST_CASE("the last copy is not dropped on a suspicion") {
  harness::cluster sim{seeded()};
  const auto map = open_on_client(sim, {.backups = 0});
  map.put("a", 1);
  const auto holder = sim.primary_of(map, "a");
  CHECK_FALSE(sim.node(holder).health().is_safe_to_stop);
  sim.freeze(holder);
  check_error(error_of([&] { return map.get("a"); }), errc::partition_lost);
  sim.thaw(holder);
  sim.advance(1s);
  CHECK(map.get("a") == 1);
  sim.leave(holder);
  CHECK(map.get("a") == 1);
}

TEST_CASE("a scan touches each entry once although a primary dies midway") {
  harness::cluster sim{{.seed = GENERATE(0U, 1U), .settings = {.partitions = 3}}};
  const auto map = open_on_client(sim);
  map.execute_on_keys(keys(30'000), add{1});
  const auto second_slice = sim.hold_next({.kind = "reply"});
  const auto scan = map.submit_to_entries(add{1});
  second_slice.wait();
  sim.step(6);
  sim.kill(sim.random(3));
  second_slice.release();
  CHECK(scan.get().size() == 30'000);
  CHECK(map.execute_on_entries(partita::builtin::contains{},
                               [](const std::string&, std::int64_t n) { return n != 2; })
            .empty());
  CHECK(sim.check_copies());
}

TEST_CASE("a map refuses writes below its min_copies, and a witness keeps two members going") {
  auto options = seeded();
  options.customize = [](std::size_t number, partita::config& own) {
    own.role = number == 0 ? partita::role::witness : partita::role::member;
  };
  harness::cluster sim{options};
  const auto map = open_on_client(sim, {.min_copies = 2});
  map.put("a", 1);
  CHECK(sim.client().members().size() == 2);
  sim.kill(1);
  sim.settle();
  const auto failure = error_of([&] { map.put("a", 2); });
  check_error(failure, errc::too_few_copies, {"1 of the 2"});
  CHECK(failure.outcome() == outcome::not_applied);
  CHECK(map.get("a") == 1);
  sim.add();
  sim.settle();
  CHECK(map.execute_on_key("a", add{1}) == 2);
}

TEST_CASE("a lost majority stops changes until it is recovered") {
  harness::cluster sim{seeded()};
  const auto map = open(sim, 2, 2);
  map.put("a", 1);
  check_error(error_of([&] { sim.node(2).recover_majority(); }), errc::invalid_argument);
  sim.kill(0);
  sim.kill(1);
  check_error(error_of([&] { return map.get("a"); }), errc::timeout);
  sim.node(2).recover_majority();
  CHECK(map.get("a") == 1);
  sim.add();
  sim.settle();
  CHECK(copies(map, "a") == held(2, 1));
}

TEST_CASE("a recovered majority leaves out the members that are silent") {
  harness::cluster sim{seeded()};
  const auto map = open(sim, 2, 2);
  map.put("a", 1);
  sim.freeze(0);
  sim.freeze(1);
  sim.advance(3s);
  sim.node(2).recover_majority();
  CHECK(map.get("a") == 1);
  CHECK(sim.node(2).members().size() == 1);
}

TEST_CASE("a member that leaves keeps its vote until a silent one has been voted out") {
  harness::cluster sim{seeded()};
  const auto map = open(sim, 0);
  map.execute_on_keys(keys(100), add{1});
  sim.freeze(1);
  sim.leave(2);
  sim.settle();
  CHECK(sim.node(0).health().is_settled());
  CHECK(map.size() == 100);
}

TEST_CASE("watchers hear who joins, leaves and is lost") {
  harness::cluster sim{seeded()};
  std::string heard;
  auto watch = sim.node(2).watch_members([&](const partita::member_event& event) {
    heard +=
        fmt::format("{} {}; ", to_string(event.who),
                    std::array{"joined", "left", "lost"}.at(static_cast<std::size_t>(event.what)));
  });
  sim.add();
  sim.leave(0);
  sim.settle();
  sim.kill(1);
  sim.settle();
  watch.reset();
  sim.add();
  sim.settle();
  CHECK(heard == "member 3 joined; member 0 left; member 1 lost; ");
}

TEST_CASE("a member that the leader cannot hear stays out until it can") {
  harness::cluster sim{seeded()};
  GENERATE(true, false) ? sim.split_one_way({0}, {1}) : sim.split_one_way({1}, {0});
  sim.advance(1min);
  CHECK(sim.node(2).stats().lost_members == 1);
  sim.heal();
  sim.advance(2s);
  CHECK(sim.node(2).members().size() == 3);
}

TEST_CASE("a hundred members form a cluster, and rebalance") {
  harness::cluster sim{{.members = 100}};
  const auto map = open(sim, 1);
  map.execute_on_keys(keys(1000), add{1});
  sim.kill(0);
  const auto newcomer = sim.add();
  sim.settle();
  CHECK(sim.node(newcomer).members().size() == 100);
  CHECK(sim.node(newcomer).health().is_settled());
  CHECK(key_held_by(map, {99}).starts_with("key"));
  CHECK(map.size() == 1000);
}

} // namespace
} // namespace test
