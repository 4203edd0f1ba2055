#include "support.hpp"

using namespace test;
namespace aggregates = partita::aggregates;

namespace {

struct itself {
  static inline int calls = 0;

  number operator()(number value) const {
    ++calls;
    return value != 13 ? value : throw std::runtime_error{"unlucky"};
  }
};

struct last_digit {
  std::string operator()(number value) const { return std::to_string(value % 10); }
};

constexpr auto by_value = partita::ordered_index(itself{});
constexpr auto by_digit = partita::hash_index(last_digit{});

template <class T>
std::vector<T> sorted(std::vector<T> items) {
  return std::ranges::sort(items), items;
}

} // namespace

TEST_CASE("an index follows a processor's edit, and a listener sees both values") {
  harness::cluster sim;
  const auto map = open_with(sim.client(), {.journal = 8});
  map.put("k", 10);
  ear events{sim, map.changes()};
  CHECK(map.query(by_value.between(0, 11)).count() == 1);
  map.execute_on_key("k", [](counter& e) { e.edit() = 15; });
  CHECK(map.query(by_value.between(0, 11)).count() == 0);
  CHECK(map.query(by_value.equals(15)).keys().to_vector() == lines{"k"});
  CHECK(events.heard() == lines{"updated k 10 15"});
  for (const double unfit : {2.5, 1e30})
    check_error(error_of([&] { return by_value.at_most(unfit); }), errc::invalid_argument,
                {"does not fit"});
}

TEST_CASE("queries and execute_on_entries look only at what an index gives") {
  harness::cluster sim{{.settings = {.partitions = 3}}};
  const auto map = open_with(sim.client(), {});
  fill(map, 1000);
  check_error(error_of([&] { return map.query(by_value.above(990)).count(); }),
              errc::processor_failed, {"predicate", "unlucky"});
  map.remove("key-13");
  map.execute_on_entries(add{0}, by_value.above(990));
  itself::calls = 0;
  CHECK(sorted(map.query(by_value.above(996)).values().to_vector()) ==
        std::vector<number>{997, 998, 999});
  CHECK(map.execute_on_entries(add{1000}, by_value.below(2)).size() == 2);
  CHECK(itself::calls < 30);
  CHECK(sim.check_copies());
}

TEST_CASE("composed predicates give what a model gives, under changes and faults") {
  harness::cluster sim{{.seed = 3, .settings = {.partitions = 2}}};
  const auto map = open_with(sim.client(), {});
  const auto all = keys(80);
  std::map<std::string, number> model;
  const auto is_even = partita::where([](number value) { return value % 2 == 0; });
  for (int step = 0; step < 300; ++step) {
    const auto& key = all.at(sim.random(all.size()));
    const auto value = 20 + static_cast<number>(sim.random(60));
    if (sim.random(3) == 0)
      map.remove(key), model.erase(key);
    else
      map.put(key, model[key] = value);
    if (step == 100)
      sim.kill(sim.primary_of(map, key));
    if (step == 200)
      sim.add();
    const auto wanted = (by_value.between(value, value + 9) && !is_even) ||
                        by_digit.in({"0", "2", "x", "y", "z"}) || by_value.at_most(21);
    lines expected;
    for (const auto& [each, v] : model)
      if ((v >= value && v <= value + 9 && v % 2 != 0) || v % 10 == 0 || v % 10 == 2 || v <= 21)
        expected.push_back(each);
    REQUIRE(sorted(map.query(wanted).keys().to_vector()) == expected);
  }
}

TEST_CASE("a query projects and aggregates as a job does") {
  harness::cluster sim{{.settings = {.partitions = 5}}};
  const auto map = open_with(sim.client(), {});
  const auto values = map.query().values();
  CHECK(values.aggregate(aggregates::summing{}) == 0);
  CHECK(!values.aggregate(aggregates::maximum{}));
  fill(map, 100);
  CHECK(values.aggregate(aggregates::maximum{}) == 99);
  CHECK(values.aggregate_async(aggregates::all_of{aggregates::averaging{}, aggregates::top{2}})
            .get() == std::tuple{49.5, std::vector<number>{99, 98}});
  const auto label = [](const std::string& key, number value) {
    return key + "=" + std::to_string(value);
  };
  CHECK(sorted(map.query(partita::attribute(last_digit{}).equals("7") &&
                         partita::where([](number v) { return v < 20; }))
                   .select(label)
                   .to_vector()) == lines{"key-17=17", "key-7=7"});
  map.put_all({{"a", std::numeric_limits<number>::max()}});
  check_error(error_of([&] { return values.aggregate(aggregates::summing{}); }), errc::too_large);
}

TEST_CASE("pages meet each entry once although a primary dies, and fetch only what is asked") {
  harness::cluster sim{{.settings = {.partitions = 40}}};
  const auto map = open_with(sim.client(), {});
  fill(map, 2000);
  const auto before = sim.traffic().data;
  const auto pages = map.query().values().pages(300);
  auto seen = pages.next();
  const auto for_the_first = sim.traffic().data - before;
  CHECK(seen.size() == 300);
  sim.kill(0);
  for (const auto value : pages)
    seen.push_back(value);
  CHECK(for_the_first < 2UL * 2000 * sizeof(number));
  CHECK(seen.size() == 2000);
  CHECK(std::set(seen.begin(), seen.end()).size() == 2000);
  CHECK(pages.next().empty());

  number sum = 0;
  for (const auto& [key, result] : map.execute_in_pages(64, add{1}))
    sum += result.value();
  for (const auto& [key, value] : map.query())
    sum -= value;
  CHECK(sum == 0);
  CHECK(map.get("key-7") == 8);
}
