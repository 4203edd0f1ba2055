#include "../../../apps/services/inventory.hpp"
#include "support.hpp"

using namespace test;
using partita::apps::hold_key;

namespace {

struct reserve {
  void operator()(counter& stock, number order, number count, bool throws) const {
    stock.edit() -= count;
    stock.neighbor<hold_key, number>("holds", {stock.key(), order}).set(count);
    if (throws)
      throw std::runtime_error{"second thoughts"};
  }
};

struct move_one {
  void operator()(counter& from, const std::string& map, const std::string& key) const {
    auto& to = from.neighbor<std::string, number>(map, key);
    --from.edit();
    add{1}(to);
  }
};

} // namespace

TEST_CASE("a processor changes co-located entries of two maps, all or nothing") {
  harness::cluster sim;
  const auto stock = open_with(sim.client(), {.journal = 8}, "stock");
  const auto holds = sim.client().map<hold_key, number>("holds");
  stock.put("lamp", 5);
  ear events{sim, stock.changes()};
  stock.execute_on_key("lamp", reserve{}, 1, 2, false);
  check_error(error_of([&] { stock.execute_on_key("lamp", reserve{}, 2, 2, true); }),
              errc::processor_failed, {"second thoughts"});
  CHECK(copies(stock, "lamp") == held(2, 3));
  CHECK(copies(holds, {"lamp", 1}) == held(2, 2));
  CHECK(copies(holds, {"lamp", 2}) == held(2, std::nullopt));
  CHECK(events.heard() == lines{"updated lamp 5 3"});

  fill(stock, 50);
  CHECK(stock.execute_on_entries(partita::bind(reserve{}, 9, 1, false)).empty());
  CHECK(holds.size() == 52);
  CHECK(sim.check_copies());
  CHECK(sim.node(0).stats().repairs == 0);
}

TEST_CASE("a neighbor that lies elsewhere is a clear error, and changes nothing") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {}, "a");
  open_with(sim.client(), {}, "b");
  open_with(sim.client(), {.backups = 2}, "thrice");
  sim.client().map<hold_key, number>("holds");
  map.put("k", 5);
  const auto failure = [&](const std::string& other, const std::string& key) {
    return error_of([&] { map.execute_on_key("k", move_one{}, other, key); });
  };
  check_error(failure("b", "far"), errc::not_colocated, {"\"b\"", "partition_key()"});
  check_error(failure("thrice", "k"), errc::not_colocated, {"backups"});
  check_error(failure("holds", "k"), errc::map_conflict, {"hold_key"});
  check_error(failure("nowhere", "k"), errc::no_map, {"nowhere"});
  CHECK(map.get("k") == 5);
}

TEST_CASE("a neighbor may be of the same map, or the entry itself") {
  harness::cluster sim{{.settings = {.partitions = 1}}};
  const auto map = open_with(sim.client(), {}, "a");
  map.put("k", 5);
  map.execute_on_key("k", move_one{}, "a", "other");
  map.execute_on_key("k", move_one{}, "a", "k");
  CHECK(copies(map, "k") == held(2, 4));
  CHECK(copies(map, "other") == held(2, 1));
  check_error(map.execute_on_keys({"k"}, move_one{}, "a", "other").at("k").error(),
              errc::invalid_argument, {"one key"});
}

TEST_CASE("a neighbor with no room takes the whole change back") {
  harness::cluster sim{{.members = 1, .settings = {.partitions = 1}}};
  const auto map = open_with(sim.node(0), {}, "a");
  const auto small = open_with(sim.node(0), {.max_entries = 1}, "small");
  map.put("k", 5);
  map.execute_on_key("k", move_one{}, "small", "first");
  check_error(error_of([&] { map.execute_on_key("k", move_one{}, "small", "second"); }),
              errc::memory_limit);
  CHECK(map.get("k") == 4);
  CHECK(small.size() == 1);
}
