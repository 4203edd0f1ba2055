#include "support.hpp"

using namespace test;

TEST_CASE("a plain update keeps an entry's life, which ends with one event") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 16});
  ear events{sim, map.changes()};
  map.put("k", 1, 10s);
  const auto start = sim.now();
  sim.advance(6s);
  map.execute_on_key("k", add{1});
  map.put("k", 3);
  sim.advance(start + 9s - sim.now());
  CHECK(map.get("k") == 3);
  sim.advance(start + 10s - sim.now());
  CHECK(!map.get("k"));
  CHECK(events.heard() == lines{"added k - 1", "updated k 1 2", "updated k 2 3", "expired k 3 -"});
  CHECK(copies(map, "k") == held(2, std::nullopt));
}

TEST_CASE("a processor reads, sets and clears an expiry, and a throw changes none") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.life = 5s});
  const auto left = [&](const std::string& key) {
    return map.execute_on_key(key, [](const counter& e) {
      return e.expires_at()
                 ? std::chrono::round<std::chrono::seconds>(*e.expires_at() - e.now()).count()
                 : -1;
    });
  };
  map.put_all({{"usual", 1}, {"longer", 1}, {"endless", 1}, {"huge", 1}});
  CHECK(map.expire_after("longer", 20s));
  CHECK(map.expire_after("huge", std::chrono::hours::max()));
  CHECK(!map.expire_after("absent", 20s));
  CHECK(!map.put_if_absent("usual", 2, 1h));
  map.execute_on_key("endless", [](counter& e) { e.never_expire(); });
  map.execute_on_key("huge",
                     [](counter& e) { e.expire_at(std::chrono::sys_days{9999y / 12 / 31}); });
  error_of([&] {
    map.execute_on_key("usual", [](counter& e) {
      e.never_expire();
      throw std::runtime_error{"no"};
    });
  });
  CHECK(std::array{left("usual"), left("longer"), left("endless")} ==
        std::array<number, 3>{5, 20, -1});
  sim.kill(sim.primary_of(map, "longer"));
  sim.advance(10s);
  CHECK(map.size() == 3);
  CHECK(left("longer") == 10);
  sim.advance(10s);
  CHECK(map.query().count() == 2);
  CHECK(sim.check_copies());
}

TEST_CASE("a read renews an idle limit on every copy, and a scan does not") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.idle_limit = 10s});
  map.put_all({{"read", 1}, {"listed", 1}, {"scanned", 1}});
  sim.advance(6s);
  map.get("read");
  map.get_all({"listed"});
  CHECK(map.query().count() == 3);
  CHECK(map.execute_on_entries(partita::builtin::get{}).size() == 3);
  sim.kill(sim.primary_of(map, "read"));
  sim.advance(6s);
  CHECK(map.contains("read"));
  CHECK(map.contains("listed"));
  CHECK(!map.contains("scanned"));
  sim.advance(10s);
  CHECK(map.size() == 0);
}

TEST_CASE("an entry that has expired stays gone on a primary whose clock is behind") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {});
  sim.skew(sim.backups_of(map, "k").front(), -1h);
  map.put("k", 1, 1s);
  sim.advance(1s);
  CHECK(!map.get("k"));
  sim.kill(sim.primary_of(map, "k"));
  CHECK(!map.get("k"));
}

TEST_CASE("lives end after a primary whose clock was far ahead has died") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {});
  const auto fast = sim.primary_of(map, "k");
  sim.skew(fast, 1h);
  const auto now = [](const counter& e) { return e.now(); };
  const auto ahead = map.execute_on_key("k", now);
  sim.kill(fast);
  CHECK(map.execute_on_key("k", now) >= ahead);
  map.put("k", 1, 10s);
  sim.advance(10s);
  CHECK(map.contains("k"));
  sim.advance(11s);
  CHECK(!map.contains("k"));
  sim.advance(2h);
  const auto level = map.execute_on_key("k", now);
  CHECK(level <= harness::start_of_time + sim.now());
}

TEST_CASE("expired entries give their memory back untouched, wherever they have moved") {
  harness::cluster sim{{.settings = {.partitions = 7, .memory_limit = plenty}}};
  const auto map = open_with(sim.client(), {.life = 30s});
  fill(map, 2000);
  sim.add();
  sim.settle();
  sim.kill(0);
  sim.advance(20s);
  CHECK(memory_of(sim) > 2UL * 2000 * sizeof(std::string));
  sim.advance(11s);
  CHECK(memory_of(sim) == 0);
}

TEST_CASE("lives that are set, moved and removed at random end as a model says") {
  harness::cluster sim{{.members = 2, .seed = 7, .settings = {.partitions = 2}}};
  const auto map = open_with(sim.node(0), {});
  const auto all = keys(60);
  std::map<std::string, harness::duration> ends;
  for (int step = 0; step < 1500; ++step) {
    const auto& key = all.at(sim.random(all.size()));
    // Half a second keeps each end away from the moments of the checks.
    const auto life = 1s * sim.random(40) + 500ms;
    if (sim.random(4) == 0) {
      map.remove(key);
      ends.erase(key);
    } else {
      map.put(key, step, life);
      ends[key] = sim.now() + life;
    }
    if (step % 10 != 0)
      continue;
    sim.advance(1s - sim.now() % 1s);
    std::erase_if(ends, [&](const auto& each) { return each.second < sim.now(); });
    REQUIRE(map.size() == ends.size());
  }
  CHECK(sim.check_copies());
}
