#include "../../../apps/examples/accounts_table.hpp"
#include "support.hpp"

#include <unistd.h>

#include <filesystem>

using namespace test;

namespace {

/// A database that goes with the test.
struct database {
  database() {
    table.execute("CREATE TABLE accounts(name PRIMARY KEY, balance CHECK(balance >= 0), stamp)");
  }
  database(const database&) = delete;
  database& operator=(const database&) = delete;
  ~database() { std::filesystem::remove(table.path); }

  partita::map_options options() const {
    return {.journal = 100, .store = partita::backed_by(table)};
  }

  accounts_table table{std::filesystem::temp_directory_path() /
                       fmt::format("partita-{}.db", getpid())};
};

/// Tells a test when it has written.
struct watched_table : accounts_table {
  static inline int writes = 0;

  void store(const std::string& name, number balance, partita::timestamp stamp) {
    accounts_table::store(name, balance, stamp);
    ++writes;
  }
};

} // namespace

TEST_CASE("a map reads and writes through SQLite") {
  database db;
  db.table.store("ada", 100, {});
  db.table.store("bob", 5, {});
  harness::cluster sim;
  const auto map = open_with(sim.client(), db.options());
  ear events{sim, map.changes().of("ada")};
  CHECK(map.execute_on_key("ada", add{1}) == 101);
  CHECK(db.table.load("ada") == 101);
  CHECK(copies(map, "ada") == held(2, 101));
  CHECK(events.heard() == lines{"added ada - 100", "updated ada 100 101"});
  CHECK(map.get_all({"bob", "nobody"}).size() == 1);

  map.put_all({{"cy", 1}, {"di", 2}});
  map.execute_on_entries(add{10});
  map.evict_all();
  CHECK(map.size() == 0);
  CHECK(map.remove("bob"));
  CHECK(!db.table.load("bob"));
  CHECK(map.get("di") == 12);
  CHECK(!map.put_if_absent("cy", 0));
  CHECK(sim.check_copies());
}

TEST_CASE("a write that the store refuses changes nothing") {
  database db;
  harness::cluster sim;
  const auto map = open_with(sim.client(), db.options());
  map.put("ada", 5);
  ear events{sim, map.changes()};
  const auto refusal = error_of([&] { return map.execute_on_key("ada", add{-6}); });
  check_error(refusal, errc::store_failed, {"write", "CHECK"});
  CHECK(refusal.outcome() == outcome::not_applied);
  CHECK(copies(map, "ada") == held(2, 5));
  CHECK(events.heard().empty());
  check_error(
      error_of([&] { map.execute_on_key("ada", [](counter& e) { ++e.edit(), e.evict(); }); }),
      errc::invalid_argument, {"expire_after"});
  db.table.execute("DROP TABLE accounts");
  check_error(error_of([&] { return map.get("bob"); }), errc::store_failed, {"load", "accounts"});
  CHECK(map.get("ada") == 5);
}

TEST_CASE("a primary that dies just after its writer has run does not make a call apply twice") {
  const auto stored = GENERATE(std::optional<number>{}, std::optional<number>{10});
  database db;
  if (stored)
    db.table.store("ada", stored, {});
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.store = partita::backed_by(watched_table{db.table})});
  watched_table::writes = 0;
  const auto call = map.submit_to_key("ada", add{1});
  sim.run_until([] { return watched_table::writes == 1; });
  sim.kill(sim.primary_of(map, "ada"));
  CHECK(call.get() == stored.value_or(0) + 1);
  CHECK(db.table.load("ada") == call.get());
  CHECK(watched_table::writes == 2);
}

TEST_CASE("a backed map evicts at its limit, and refuses what would pass its writer by") {
  const database db;
  harness::cluster sim{{.members = 1}};
  const auto map =
      open_with(sim.node(0), {.max_entries = 5, .store = partita::backed_by(db.table)});
  fill(map, 20);
  sim.settle();
  CHECK(map.size() == 5);
  CHECK(map.get_all(keys(20)).size() == 20);
  open_with(sim.node(0), {}, "plain").put("k", 1);
  check_error(error_of([&] {
                open_with(sim.node(0), {}, "plain").execute_on_key("k", [](counter& e) {
                  e.neighbor<std::string, number>("counters", "k").set(1);
                });
              }),
              errc::not_colocated, {"backing store"});
}
