#include "support.hpp"

using namespace test;

TEST_CASE("each committed change fires one event, and nothing else fires any") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 100});
  map.put("before", 1);
  ear events{sim, map.changes()};
  map.execute_on_key("k", [](counter& e) { e.set(1), e.remove(); });
  error_of([&] { map.execute_on_key("k", [](counter& e) { e.set(1), throw 42; }); });
  map.put("k", 10);
  map.execute_on_key("k", [](counter& e) { e.remove(), e.set(11); });
  map.expire_after("k", 1h);
  map.get("k");
  map.execute_on_key("k", [](counter& e) { ++e.edit(), e.remove(); });
  map.put("k", 1);
  map.evict("k");
  CHECK(events.heard() ==
        lines{"added k - 10", "updated k 10 11", "removed k 11 -", "added k - 1", "evicted k 1 -"});
  events.listener.stop();
  map.put("k", 2);
  CHECK(events.heard().empty());
}

TEST_CASE("a journal says how many events a reader has lost") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 36});
  for (int i = 0; i < 100; ++i)
    map.execute_on_key("k", add{1});
  sim.kill(sim.primary_of(map, "k"));
  const auto page = map.changes().from_start().read();
  REQUIRE(page.events.size() == 37);
  CHECK(line_of(page.events[0]) == "lost 64");
  CHECK(line_of(page.events[1]) == "updated k 64 65");
  CHECK(line_of(page.events[36]) == "updated k 99 100");
  CHECK(map.changes().from(page.next).read().events.empty());
}

TEST_CASE("another node goes on from a listener's bookmark") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 100});
  map.put("old", 0);
  ear first{sim, map.changes()};
  map.put("k", 1);
  CHECK(first.heard() == lines{"added k - 1"});
  first.listener.stop();
  map.put("k", 2);
  sim.leave(sim.primary_of(map, "k"));
  const auto saved = partita::detail::to_bytes(first.listener.position());
  const auto elsewhere = open_with(sim.node(sim.primary_of(map, "k")), {.journal = 100});
  ear second{sim, elsewhere.changes().from(partita::detail::from_bytes<partita::bookmark>(saved))};
  map.put("k", 3);
  CHECK(second.heard() == lines{"updated k 1 2", "updated k 2 3"});
  check_error(error_of([&] { return map.changes().from({}); }), errc::invalid_argument, {"271"});
  const auto of_one_key = map.changes().of("k").read().next;
  CHECK(map.changes().from(of_one_key).of("k").read().events.empty());
  check_error(error_of([&] { return map.changes().from(of_one_key).read(); }),
              errc::invalid_argument, {"one key"});
}

TEST_CASE("a read is empty only at the end of the journal") {
  harness::cluster sim{{.settings = {.partitions = 1}}};
  const auto map = open_with(sim.client(), {.journal = 10'000});
  fill(map, 9000);
  map.put("rare", 1);
  const auto first = map.changes().of("rare").from_start().read();
  REQUIRE(first.events.size() == 1);
  CHECK(first.events.front().value == 1);
  fill(map, 9000);
  const auto second = map.changes().of("rare").from(first.next).read();
  CHECK(second.events.empty());
  CHECK(second.next == map.changes().of("rare").read().next);
}

TEST_CASE("events are filtered where they lie, by key and by old or new value") {
  harness::cluster sim{{.settings = {.partitions = 2}}};
  const auto map = open_with(sim.client(), {.journal = 1000});
  ear one{sim, map.changes().of("k")};
  ear large{sim, map.changes().where([](const std::string&, number value) { return value > 500; })};
  fill(map, 400);
  const auto before = sim.traffic().data;
  CHECK(one.heard().empty());
  CHECK(sim.traffic().data - before < 2000);
  for (const auto value : {1, 1000, 2, 3})
    map.put("k", value);
  CHECK(one.heard().size() == 4);
  CHECK(large.heard() == lines{"updated k 1 1000", "updated k 1000 2"});
}

TEST_CASE("a change that its backup never got fires no event") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 8});
  const auto primary = sim.primary_of(map, "k");
  ear events{sim, map.changes().of("k")};
  const auto held_back = sim.hold_next({.kind = "update", .from = primary});
  open_with(sim.node(primary), {.journal = 8}).put_async("k", 1);
  held_back.wait();
  CHECK(events.heard().empty());
  sim.kill(primary);
  map.put("k", 2);
  CHECK(events.heard() == lines{"added k - 2"});
}

TEST_CASE("a listener hears of a reset, outlives its own exceptions, and ends with its map") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.backups = 0, .journal = 8});
  ear events{sim, map.changes().of("k")};
  int calls = 0;
  const auto clumsy = map.changes().of("k").listen([&](const counter_event&) { throw ++calls; });
  map.put("k", 1);
  CHECK(events.heard().size() == 1);
  sim.kill(sim.primary_of(map, "k"));
  sim.settle();
  sim.client().reset_lost_partitions();
  map.put("k", 2);
  CHECK(events.heard() == lines{"reset 0", "added k - 2"});
  CHECK(calls == 3);
  map.destroy();
  check_error(error_of([&] { clumsy.ended().get(); }), errc::no_map);
  check_error(error_of([&] { return open_with(sim.client(), {}).changes(); }),
              errc::invalid_argument, {"journal"});
}

TEST_CASE("a listener in an actor ends when that quits") {
  harness::cluster sim;
  const auto map = open_with(sim.node(0), {.journal = 8});
  for (int i = 0; i < 6; ++i)
    map.put("k", i);
  int calls = 0;
  partita::listener outside;
  // With no argument, CAF 0.17 reads through a null pointer to an empty tuple.
  const auto listen = [&](caf::event_based_actor* self, const counters& in) {
    outside = in.changes().from_start().listen(self, [&calls, self](const counter_event&) {
      if (++calls == 2)
        self->quit();
    });
  };
  const auto actor = sim.node(0).system().spawn(listen, map);
  sim.run_until([&] { return calls != 0; });
  outside.ended().get();
  CHECK(calls == 2);
  CHECK(map.changes().from(outside.position()).of("k").read().events.size() == 4);
}

TEST_CASE("a listener that has heard everything sends nothing") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 8});
  ear events{sim, map.changes()};
  map.put("k", 1);
  CHECK(events.heard().size() == 1);
  const auto before = sim.traffic().data;
  sim.advance(1min);
  CHECK(sim.traffic().data == before);
}
