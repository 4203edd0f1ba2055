#include "support.hpp"

using namespace test;

TEST_CASE("a full map refuses what would grow it, and nothing else") {
  harness::cluster sim{{.members = 1}};
  const auto map = open_with(sim.node(0), {.max_entries = 100});
  fill(map, 100);
  const auto refusal = error_of([&] { map.put("more", 1); });
  check_error(refusal, errc::memory_limit, {"max_entries", "100"});
  CHECK(refusal.outcome() == outcome::not_applied);
  CHECK(map.execute_on_key("key-1", add{1}) == 2);
  map.remove("key-1");
  map.put("more", 1);
  CHECK(map.size() == 100);
}

TEST_CASE("a map's limit holds for the whole cluster, and its copies agree on what was refused") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.max_bytes = 30'000});
  check_error(error_of([&] { fill(map, 2000); }), errc::memory_limit, {"max_bytes"});
  CHECK(memory_of(sim) <= 2UL * 30'000);
  CHECK(memory_of(sim) > 2UL * 29'000);
  CHECK(sim.check_copies());
  CHECK(sim.node(0).stats().repairs == 0);
  const auto size = map.size();
  sim.kill(1);
  CHECK(map.size() == size);
}

TEST_CASE("a member's limit holds for all its maps, and roughly for its backups too") {
  constexpr std::size_t limit = 40'000;
  harness::cluster sim{{.members = 2,
                        .settings = {.partitions = 4},
                        .customize = [](std::size_t member, partita::config& own) {
                          own.memory_limit = member == 0 ? limit : 0;
                        }}};
  const auto first = open_with(sim.client(), {}, "first");
  const auto second = open_with(sim.client(), {}, "second");
  fill(first, 300);
  int refused = 0;
  for (const auto& key : keys(1000))
    second.put_async(key, 1).then([] {}, [&](const partita::error&) { ++refused; }).get();
  CHECK(refused > 700);
  CHECK(sim.node(0).stats().memory < limit * 13 / 10);
  first.destroy();
  fill(second, 300);
}

TEST_CASE("a cache keeps what is used, by recency or by frequency") {
  const auto limit = GENERATE(10U, 600U);
  const auto policy = GENERATE(partita::eviction::least_recent, partita::eviction::least_frequent);
  harness::cluster sim{{.members = 1, .settings = {.partitions = 17}}};
  const auto cache = open_with(
      sim.node(0), {.cache = true, .journal = 1000, .max_entries = limit, .eviction = policy});
  cache.put_all({{"steady", 1}, {"once famous", 1}});
  for (int i = 0; i < 100; ++i)
    cache.get("once famous");
  for (const auto& key : keys(3UL * limit)) {
    cache.put(key, 1);
    cache.get("steady");
  }
  sim.settle();
  CHECK(cache.size() == limit);
  CHECK(cache.contains("steady"));
  CHECK(cache.contains("once famous") == (policy == partita::eviction::least_frequent));
  CHECK(cache.contains(keys(3UL * limit).back()));
  CHECK(std::ranges::count(cache.changes().from_start().read().events, partita::event_kind::evicted,
                           &counter_event::kind) == 2 * limit + 2);
}

TEST_CASE("a cache's backups drop what its primaries evict") {
  harness::cluster sim{{.settings = {.partitions = 6}}};
  const auto cache = open_with(sim.client(), {.cache = true, .max_entries = 300});
  fill(cache, 2000);
  CHECK(sim.check_copies());
  CHECK(cache.size() == 300);
  sim.kill(0);
  fill(cache, 1000);
  CHECK(sim.check_copies());
  CHECK(cache.size() == 300);
}

TEST_CASE("a caller that runs its own calls cannot outrun its evictions") {
  const partita::node node;
  const auto cache = node.map<std::string, number>("cache", {.cache = true, .max_entries = 100});
  int misses = 0;
  for (const auto& key : keys(3000)) {
    cache.put(key, 1);
    misses += cache.contains(key) ? 0 : 1;
  }
  CHECK(misses == 0);
  CHECK(eventually([&] { return cache.size() == 100; }));
}

TEST_CASE("an idle cache that fills a member makes room for other maps") {
  constexpr std::size_t limit = 200'000;
  harness::cluster sim{{.members = 1, .settings = {.memory_limit = limit}}};
  fill(open_with(sim.node(0), {.cache = true}, "idle"), 5000);
  sim.settle();
  for (const bool is_cache : {true, false}) {
    const auto map = open_with(sim.node(0), {.cache = is_cache}, is_cache ? "busy" : "plain");
    for (const auto& key : keys(400))
      map.put(key, 1);
    CHECK(map.size() == 400);
  }
  sim.settle();
  CHECK(memory_of(sim) <= limit);
}

TEST_CASE("journals keep to a quarter of a member's limit, on every copy alike") {
  constexpr std::size_t limit = 100'000;
  harness::cluster sim{{.members = 2, .settings = {.partitions = 4, .memory_limit = limit}}};
  const auto map = open_with(sim.node(0), {.journal = 10'000});
  for (int round = 0; round < 30; ++round)
    fill(map, 100);
  map.clear();
  CHECK(sim.node(1).stats().memory < limit * 26 / 100);
  CHECK(sim.check_copies());
  fill(map, 100);
  CHECK(map.changes().from_start().read().events.front().kind == partita::event_kind::lost);
}

TEST_CASE("a destroyed map gives back its memory and its name") {
  harness::cluster sim{{.settings = {.partitions = 7, .memory_limit = plenty}}};
  const auto map = open_with(sim.client(), {.journal = 100});
  const auto elsewhere = open_with(sim.node(1), {.journal = 100});
  fill(map, 1000);
  CHECK(memory_of(sim) > 0);
  map.destroy();
  CHECK(memory_of(sim) == 0);
  check_error(error_of([&] { return elsewhere.get("key-1"); }), errc::no_map, {"destroyed"});
  check_error(error_of([&] { return map.size(); }), errc::no_map);
  const auto successor = open_with(sim.node(1), {.backups = 2});
  CHECK(successor.size() == 0);
  successor.put("k", 1);
  map.destroy();
  CHECK(successor.get("k") == 1);
}

TEST_CASE("options that differ or make no sense are refused by name") {
  harness::cluster sim{{.members = 1}};
  open_with(sim.node(0), {.life = 5s, .journal = 7});
  check_error(error_of([&] { return open_with(sim.node(0), {.max_entries = 9}); }),
              errc::map_conflict, {"life 5000 ms", "journal 7", "max_entries 9"});
  check_error(error_of([&] { return open_with(sim.node(0), {.life = -1s}, "other"); }),
              errc::invalid_argument, {"life"});
}

TEST_CASE("a call may outlast both its handle and its map") {
  harness::cluster sim;
  auto brief = std::make_optional(open_with(sim.client(), {}, "brief"));
  open_with(sim.node(0), {}, "brief").destroy();
  const auto calls = std::pair{brief->put_async("a", 1), brief->size_async()};
  brief.reset();
  check_error(error_of([&] { calls.first.get(); }), errc::no_map, {"brief"});
  check_error(error_of([&] { return calls.second.get(); }), errc::no_map, {"brief"});
}
