#include "twins.hpp"

using namespace test;

namespace {

struct stock {
  int available = 0, reserved = 0;

  bool operator==(const stock&) const = default;
  void serialize(auto& ar, unsigned) { ar & available & reserved; }
};

struct unwritable {
  void serialize(auto& /*ar*/, unsigned) { throw std::runtime_error{"cannot be written"}; }
};

/// A negative one can be written but not read.
struct fragile {
  int number = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar & number;
    if (Archive::is_loading::value && number < 0)
      throw std::runtime_error{"cannot be read"};
  }
};

std::atomic<int>& runs() {
  static std::atomic<int> count;
  return count;
}

struct costly {
  static constexpr bool ship_value = true;
  void operator()(counter& e) const { e.set(++runs()); }
};

struct trusted {
  static constexpr bool deterministic = true;
  void operator()(counter& e) const { ++runs(), e.set(7); }
};

struct with_backup {
  std::int64_t on_backup = 0;

  void operator()(counter& e) const { ++runs(), e.set(7); }
  add backup() const { return {on_backup}; }
  void serialize(auto& ar, unsigned) { ar & on_backup; }
};

struct breaks_its_word {
  static constexpr bool in_place = true;
  void operator()(counter& e) const {
    e.edit() += ++runs();
    throw std::runtime_error{"after the edit"};
  }
};

std::int64_t wall_clock() {
  return std::chrono::system_clock::now().time_since_epoch().count();
}

} // namespace

TEST_CASE("a processor that throws changes nothing on any copy") {
  grid cluster;
  const auto map = cluster[GENERATE(0U, 1U, 2U)].map<std::string, stock>("stock");
  const std::vector<std::optional<stock>> unchanged(2, stock{10, 0});
  map.put("sku", {10, 0});
  const auto reserve = [](partita::entry<std::string, stock>& e, bool is_standard) {
    e.edit().available -= 3;
    if (is_standard)
      throw std::runtime_error{"sold\nout"};
    throw 42; // NOLINT(hicpp-exception-baseclass)
  };
  const auto failure = error_of([&] { map.execute_on_key("sku", reserve, true); });
  check_error(failure, errc::processor_failed,
              {"\"stock\"", "lambda", to_string(map.holders_of("sku").front()), "sold\\nout"});
  CHECK(failure.outcome() == outcome::not_applied);
  check_error(error_of([&] { map.execute_on_key("sku", reserve, false); }), errc::processor_failed);
  CHECK(copies(map, "sku") == unchanged);
}

TEST_CASE("an entry follows each step, and only the last counts") {
  grid cluster;
  const auto map = cluster.open();
  CHECK_THROWS_AS(map.execute_on_key("a", [](counter& e) { e.set(1), throw std::exception{}; }),
                  partita::error);
  map.execute_on_key("a", [](counter& e) { e.set(1), e.remove(); });
  check_error(
      error_of([&] { return map.execute_on_key("a", [](counter& e) { return e.edit(); }); }),
      errc::no_entry);
  CHECK(copies(map, "a") == held(2, std::nullopt));

  map.put("a", 1);
  CHECK(map.execute_on_key("a", [](counter& e) {
    std::vector seen{e.exists()};
    e.remove();
    seen.push_back(e.exists());
    e.set(5);
    seen.push_back(e.exists());
    e.edit() += 1;
    return seen;
  }) == std::vector{true, false, true});
  CHECK_THROWS_AS(
      map.execute_on_key(
          "a", [](counter& e) { e.edit()++, e.remove(), e.set(9), throw std::exception{}; }),
      partita::error);
  CHECK(copies(map, "a") == held(2, 6));
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("a result that cannot be serialized changes nothing, near or far") {
  grid cluster;
  const auto map = cluster.open(0, GENERATE(0, 1));
  const auto key = key_held_by(map, {GENERATE(0U, 1U)});
  map.put(key, 1);
  check_error(error_of([&] {
                return map.execute_on_key(key, [](counter& e) { return e.set(2), unwritable{}; });
              }),
              errc::serialization_failed, {"result", "cannot be written"});
  CHECK(map.get(key) == 1);
}

TEST_CASE("arguments follow a processor, and take the types of its parameters") {
  grid cluster;
  const auto map = cluster.open();
  const auto sum = [](counter& e, std::int64_t a, std::string_view b) { e.set(a + std::ssize(b)); };
  for (const auto& key : keys(10))
    map.execute_on_key(key, sum, 1, "four");
  map.execute_on_entries(partita::bind(sum, 10, std::string{"x"}),
                         partita::bind([](const std::string& key, std::int64_t,
                                          const std::string& one) { return key == one; },
                                       "key-3"));
  CHECK(map.get("key-2") == 5);
  CHECK(map.get("key-3") == 11);
  CHECK(map.execute_on_key("key-3", [](counter& e) mutable { return e.key(); }) == "key-3");
}

TEST_CASE("the copies agree on a processor that reads the clock, which is logged once") {
  grid cluster;
  const auto map = cluster.open(0, 2);
  for (const auto& key : keys(200)) {
    const auto told =
        map.execute_on_key(key, [](counter& e) { return e.set(wall_clock()), e.value(); });
    REQUIRE(copies(map, key) == held(3, told));
  }
  CHECK(cluster.repairs() > 0);
  CHECK(cluster.log.count("did not repeat itself") == 3); // once by each member

  for (const auto& [key, told] :
       map.execute_on_entries([](counter& e) { return e.edit() = wall_clock(); }))
    REQUIRE(copies(map, key) == held(3, told.value()));
}

TEST_CASE("the entry's own time and dice need no repair") {
  grid cluster;
  const auto map = cluster.open();
  const auto before = wall_clock();
  const auto now = map.execute_on_key(
      "time", [](counter& e) { return e.set(e.now().time_since_epoch().count()), e.value(); });
  CHECK((before <= now && now <= wall_clock()));
  std::set<std::int64_t> rolls;
  for (const auto& [key, roll] : map.execute_on_keys(keys(2000), [](counter& e) {
         return e.set(static_cast<std::int64_t>(e.random() - e.random())), e.value();
       }))
    rolls.insert(roll.value());
  CHECK(rolls.size() == 2000);
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("a processor chooses how its backups follow, and none is left without the write") {
  grid cluster;
  const auto map = cluster.open(0, 2);
  runs() = 0;
  SECTION("a read runs once") {
    map.execute_on_key("a", [](const counter&) { ++runs(); });
    CHECK(runs() == 1);
  }
  SECTION("by its value") {
    map.execute_on_key("a", costly{});
    CHECK(copies(map, "a") == held(3, 1));
    CHECK(runs() == 1);
  }
  SECTION("with no digest") {
    map.execute_on_key("a", trusted{});
    CHECK(copies(map, "a") == held(3, 7));
    CHECK(runs() == 3);
  }
  SECTION("by a backup processor, right or wrong") {
    const auto on_backup = GENERATE(7, 8);
    map.execute_on_key("a", with_backup{on_backup});
    CHECK(copies(map, "a") == held(3, 7));
    CHECK(runs() == 1);
    CHECK((cluster.repairs() == 0) == (on_backup == 7));
  }
  SECTION("in place, even if it throws") {
    map.put("a", 10);
    CHECK(error_of([&] { map.execute_on_key("a", breaks_its_word{}); }).outcome() ==
          outcome::unknown);
    CHECK(copies(map, "a") == held(3, 11));
  }
}

TEST_CASE("a value that a backup cannot read stops nothing") {
  grid cluster{3, {.partitions = 1}};
  const auto map = cluster[0].map<std::string, fragile>("fragile");
  map.put("bad", {-1});
  map.put("good", {1});
  check_error(error_of([&] { return map.copies_of("bad"); }), errc::serialization_failed);
  map.put("bad", {2});
  CHECK(map.copies_of("bad").back().value.value().number == 2);

  const auto failure =
      error_of([&] { cluster[2].map<std::string, fragile>("fragile").put("good", {-1}); });
  check_error(failure, errc::serialization_failed, {"cannot be read"});
  CHECK(failure.outcome() == outcome::not_applied);
  CHECK(map.get("good").value().number == 1);
}

TEST_CASE("lambdas and local types of two source files are told apart") {
  grid cluster;
  const auto map = cluster.open();
  const auto key = key_held_by(map, {1, 2});
  CHECK(run_first_twin(map, key) == 10);
  CHECK(run_second_twin(map, key) == 40);
  CHECK(cluster.repairs() == 0);
}
