#include "../support/grid.hpp"

#include <future>

using namespace test;

TEST_CASE("each key of a bulk call succeeds or fails by itself") {
  grid cluster{3, {.partitions = GENERATE(1U, 271U)}};
  const auto map = cluster.open(2);
  map.put_all({{"a", 1}, {"b", 2}, {"c", 3}});
  const auto add_ten = [](counter& e) {
    e.edit() += 10;
    if (e.key() == "b")
      throw std::runtime_error{"not b"};
    return e.value();
  };
  const auto results = GENERATE(true, false)
                           ? map.execute_on_entries(add_ten)
                           : map.submit_to_keys({"a", "b", "c", "a"}, add_ten).get();
  CHECK(results.size() == 3);
  CHECK(results.at("a").value() == 11);
  check_error(results.at("b").error(), errc::processor_failed, {"counters", "not b"});
  CHECK(results.at("c").value() == 13);
  CHECK_THROWS_AS(results.at("b").value(), partita::error);
  check_error(error_of([&] { return results.at("d"); }), errc::no_entry);
  CHECK(copies(map, "a") == held(2, 11));
  CHECK(copies(map, "b") == held(2, 2));
  CHECK(copies(map, "c") == held(2, 13));
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("a processor that returns nothing reports only its errors, and a predicate's") {
  grid cluster;
  const auto map = cluster.open();
  map.put_all({{"a", 1}, {"b", 2}, {"c", 3}, {"c", 4}});
  const auto errors =
      map.execute_on_entries([](counter& e) { e.remove(); },
                             [](const std::string& key, std::int64_t n) {
                               return key == "a" ? throw std::runtime_error{"unsure"} : n == 4;
                             });
  REQUIRE(errors.size() == 1);
  check_error(errors.at("a").error(), errc::processor_failed, {"predicate", "unsure"});
  const auto left = map.get_all({"a", "b", "c"});
  CHECK(std::map(left.begin(), left.end()) ==
        std::map<std::string, std::int64_t>{{"a", 1}, {"b", 2}});
}

TEST_CASE("bulk calls take any range, an empty one too") {
  const partita::node node;
  const auto squares = node.map<int, int>("squares");
  squares
      .put_all_async(std::views::iota(0, 100) |
                     std::views::transform([](int i) { return std::pair{i, i * i}; }))
      .get();
  auto odd = std::views::iota(0, 100) | std::views::filter([](int i) { return i % 2 == 1; });
  squares.remove_all(odd);
  CHECK(squares.size_async().get() == 50);
  CHECK(squares.get_all_async(std::set{8, 9}).get().at(8) == 64);
  CHECK(squares.execute_on_keys(std::vector<int>{}, [](auto& e) { return e.exists(); }).empty());
  squares.clear_async().get();
  CHECK(squares.size() == 0);
}

TEST_CASE("one value that is put under many keys is whole under each, on every copy") {
  const auto members = GENERATE(1U, 2U);
  grid cluster{members, {.partitions = 1}};
  const auto map = cluster[0].map<std::string, std::string>("texts");
  const auto check_all = [&](const std::string& text) {
    for (const auto& key : keys(3))
      CHECK(copies(map, key) == std::vector(members, std::optional{text}));
  };
  for (char letter = 'a'; letter <= 'z'; ++letter) { // until it may borrow a thread too
    const std::string shorter(100, letter);
    const std::string longer(200, letter);
    map.execute_on_keys(keys(3), partita::builtin::put{}, shorter);
    check_all(shorter);
    map.execute_on_entries(partita::bind(partita::builtin::put{}, longer));
    check_all(longer);
  }
}

TEST_CASE("each key may bring its own processor, but only one") {
  grid cluster;
  const auto map = cluster.open();
  std::vector<std::pair<std::string, add>> steps{{"a", {1}}, {"b", {2}}};
  CHECK(map.execute_on_each(steps).at("b").value() == 2);
  steps.emplace_back("a", add{3});
  check_error(error_of([&] { return map.submit_to_each(steps).get(); }), errc::invalid_argument,
              {"twice", "0 and 2"});
  CHECK(map.get("a") == 1);

  const auto made = keys(3) | std::views::transform([](const std::string& key) {
                      return std::pair{key, add{key.back() - '0'}};
                    });
  CHECK(map.execute_on_each(made).at("key-2").value() == 2);
  CHECK(map.execute_on_each(std::views::zip(keys(1), std::array{add{5}})).size() == 1);
}

TEST_CASE("a scan meets each lasting entry once, while others come and go") {
  grid cluster{3, {.partitions = 2}};
  const auto map = cluster.open();
  const auto lasting = keys(20'000);
  map.execute_on_keys(lasting, add{0});
  std::vector<std::string> passing;
  for (const auto& key : keys(30'000))
    passing.push_back("passing " + key);

  const std::jthread churn{[&, other = cluster.open(1)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      other.execute_on_keys(passing, add{0});
      other.remove_all(passing);
    }
  }};
  for (int scan = 0; scan < 5; ++scan)
    map.execute_on_entries([](counter& e) { ++e.edit(); });
  const auto found = map.get_all(lasting);
  CHECK(std::ranges::count_if(found, [](auto& row) { return row.second == 5; }) == 20'000);
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("another caller's get does not wait for the end of a scan") {
  const partita::node node{{.partitions = 1}};
  const auto map = node.map<std::string, std::int64_t>("scanned");
  const auto all = keys(3 * partita::limits::slice_entries);
  map.execute_on_keys(all, add{0});

  const gate held_up;
  const auto scan = map.submit_to_entries(wait_at_gate{});
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));
  const auto progress =
      std::async(std::launch::async, [&] {
        return map.submit_to_key("any", [](const counter&) { return gate::arrivals(); });
      }).get();
  gate::open();
  CHECK(std::cmp_less(progress.get(), 2 * partita::limits::slice_entries));
  CHECK(scan.get().size() == all.size());
}

TEST_CASE("a call to the only copy goes ahead of the waiting slices of a blocking scan") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("counters");
  const auto all = keys(5000); // some in every partition
  map.execute_on_keys(all, add{1});
  const gate held_up;
  auto scan = std::async(std::launch::async, [&] {
    return map.with_timeout(5min).execute_on_entries(wait_at_gate{}).size();
  });
  CHECK(eventually([&] { return node.stats().calls_in_flight == node.table().size(); }));
  // On a busy machine nothing is quick, so the test gives the type its good record.
  using getter = partita::detail::routine_for<std::string, std::int64_t, partita::builtin::get>;
  CHECK(std::ranges::any_of(all | std::views::take(100), [&](const std::string& key) {
    getter::type().credit = 4096;
    return map.get_async(key).ready();
  }));
  gate::open();
  CHECK(scan.get() == all.size());
}

TEST_CASE("bulk calls move more than fits in a frame") {
  grid cluster{3, {.partitions = 1, .call_timeout = 2min}};
  const auto map = cluster[2].map<int, std::string>("large");
  const auto numbers = std::views::iota(0, 24);
  const std::size_t size = 3 * partita::limits::mib;
  map.put_all(numbers |
              std::views::transform([&](int i) { return std::pair{i, std::string(size, 'x')}; }));
  map.execute_on_entries([](partita::entry<int, std::string>& e) {
    static std::atomic<int> runs; // differs on the backup, so all of it is repaired or shipped
    e.edit() += std::to_string(++runs % 10);
  });
  const auto found = map.get_all(numbers);
  CHECK(std::ranges::count_if(found, [&](auto& row) { return row.second.size() == size + 1; }) ==
        24);
  CHECK(map.copies_of(23).back().value == found.at(23));
}

TEST_CASE("look-ups follow the writes of their thread, whichever thread runs them") {
  grid cluster{GENERATE(1U, 3U), {.partitions = 31}};
  const auto map = cluster.open();
  const auto amount = partita::hash_index([](std::int64_t value) { return value; });
  const auto look_up = [&](const std::string& key, std::int64_t first) {
    bool is_right = true;
    for (auto value = first; value < first + 200; ++value) {
      const auto written = map.put_async(key, value);
      is_right &=
          map.query(amount.in({value - 1, value})).values().to_vector() == std::vector{value};
    }
    return is_right;
  };
  auto other = std::async(std::launch::async, look_up, "b", 1000);
  CHECK(look_up("a", 0));
  CHECK(other.get());
}
