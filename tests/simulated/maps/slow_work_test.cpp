// On real threads, as a processor that blocks would stop the harness.

#include "support.hpp"

#include <future>

using namespace test;

namespace {

struct offloaded_at_gate : wait_at_gate {
  static constexpr bool offload = true;
};

struct offloaded_add : add {
  static constexpr bool offload = true;
};

struct dawdle {
  static inline std::atomic<int> visits = 0;

  void operator()(const counter& /*e*/, std::chrono::microseconds pause) const {
    ++visits;
    std::this_thread::sleep_for(pause);
  }
};

} // namespace

TEST_CASE("an offloaded processor holds up its own key alone, whose calls wait in order") {
  grid cluster{GENERATE(1U, 2U), {.partitions = 1}};
  const auto map = cluster.open();
  const gate closed;
  const auto first = map.submit_to_key("a", offloaded_at_gate{});
  const auto second = map.submit_to_key("a", add{10});
  const auto third = map.submit_to_key("a", offloaded_add{{100}});
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));
  CHECK(map.execute_on_key("b", add{1}) == 1);
  CHECK(map.execute_on_key("b", offloaded_add{{1}}) == 2);
  CHECK(map.get_all({"b"}).at("b") == 2);
  const auto all = map.query().values().aggregate_async(partita::aggregates::summing{});
  CHECK(!second.ready());
  gate::open();
  CHECK(std::array{first.get(), second.get(), third.get(), all.get()} ==
        std::array<number, 4>{1, 11, 111, 113});
  CHECK(gate::arrivals() == 1);
  CHECK(map.copies_of("a").back().value == 111);
}

TEST_CASE("an offloaded processor runs again if its entry has changed meanwhile") {
  grid cluster{1, {.partitions = 1}};
  const auto map = cluster.open();
  const gate closed;
  const auto slow = map.submit_to_key("a", offloaded_at_gate{});
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));
  map.execute_on_key(
      "b", [](counter& e) { e.neighbor<std::string, number>("counters-1", "a").set(40); });
  gate::open();
  CHECK(slow.get() == 41);
}

TEST_CASE("bulk calls may be offloaded too") {
  grid cluster{2, {.partitions = 2}};
  const auto map = cluster.open();
  CHECK(map.execute_on_keys(keys(1500), offloaded_add{{1}}).size() == 1500);
  CHECK(map.execute_on_entries(offloaded_add{{1}}).size() == 1500);
  CHECK(map.query().values().aggregate(partita::aggregates::summing{}) == 3000);
  CHECK(copies(map, "key-1499") == held(2, 2));
}

TEST_CASE("a call to one key does not wait for a slow scan") {
  constexpr int entries = 4000;
  grid cluster{1, {.partitions = GENERATE(1U, 271U)}};
  const auto map = cluster.open();
  fill(map, entries);
  dawdle::visits = 0;
  const auto scan = map.submit_to_entries(partita::bind(dawdle{}, 500us));
  REQUIRE(eventually([] { return dawdle::visits > 0; }));
  const auto read_many = [&] {
    return std::ranges::count_if(keys(3), [&](auto& key) { return map.contains(key); });
  };
  CHECK(std::async(std::launch::async, read_many).get() == 3);
  CHECK(dawdle::visits < entries);
  CHECK(scan.get().empty());
}

TEST_CASE("a slow processor is logged by name, once") {
  grid cluster{1, {.slow_processor = 20ms}};
  for (int i = 0; i < 2; ++i)
    cluster.open().execute_on_key("k", dawdle{}, 40ms);
  CHECK(eventually([&] { return cluster.log.count("processor dawdle held its partition") == 1; }));
}
