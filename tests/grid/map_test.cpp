#include "../support/grid.hpp"

#include <future>
#include <random>
#include <unordered_set>

using namespace test;

namespace {

struct spot {
  int row = 0;
  std::string column;

  void serialize(auto& ar, unsigned) { ar & row & column; }
};

using number = std::optional<std::int64_t>;

/// Does one operation on the map and on the model, and says whether they gave the same answer.
bool agree(const counters& map, number& model, const std::string& key, std::mt19937& random) {
  const auto value = static_cast<std::int64_t>(random() % 3);
  const auto expected = static_cast<std::int64_t>(random() % 3);
  const bool waits = random() % 2 == 0;
  const auto before = model;
  const auto write_if = [&](bool condition, number written) {
    model = condition ? written : model;
    return condition;
  };
#define EITHER(operation, ...)                                                                     \
  (waits ? map.operation(__VA_ARGS__) : map.operation##_async(__VA_ARGS__).get())
  switch (random() % 13) {
  case 0:
    return EITHER(get, key) == before;
  case 1:
    return EITHER(contains, key) == before.has_value();
  case 2:
    return EITHER(put, key, value), write_if(true, value);
  case 3:
    return EITHER(put_if_absent, key, value) == write_if(!before, value);
  case 4:
    return EITHER(replace, key, value) == write_if(before.has_value(), value);
  case 5:
    return EITHER(replace, key, expected, value) == write_if(before == expected, value);
  case 6:
    return EITHER(remove, key) == write_if(before.has_value(), std::nullopt);
  case 7:
    return EITHER(remove, key, expected) == write_if(before == expected, std::nullopt);
  case 8:
    return write_if(true, value), EITHER(get_and_put, key, value) == before;
  case 9:
    return write_if(!before, value), EITHER(get_and_put_if_absent, key, value) == before;
  case 10:
    return write_if(before.has_value(), value), EITHER(get_and_replace, key, value) == before;
  case 11:
    return write_if(true, std::nullopt), EITHER(get_and_remove, key) == before;
  default:
    const auto cycle = [](const std::string&, number n) {
      return n == 2 ? number{} : n.value_or(-1) + 1;
    };
    return write_if(true, cycle(key, before)), EITHER(compute, key, cycle) == model;
  }
#undef EITHER
}

} // namespace

TEST_CASE("every operation does what a model does, on every copy") {
  const auto [members, backups] =
      GENERATE(std::pair{1U, 1}, std::pair{3U, 0}, std::pair{3U, 1}, std::pair{3U, 7});
  CAPTURE(members, backups);
  grid cluster{members};
  std::mt19937 random{members + static_cast<unsigned>(backups)};
  std::map<std::string, number> model;
  const auto names = keys(12);
  for (int step = 0; step < 1500; ++step) {
    const auto& key = names[random() % names.size()];
    CAPTURE(step, key);
    REQUIRE(agree(cluster.open(random() % members, backups), model[key], key, random));
  }
  const auto map = cluster.open(0, backups);
  for (const auto& [key, value] : model)
    CHECK(copies(map, key) == held(std::min(members, static_cast<unsigned>(backups) + 1), value));
  CHECK(std::cmp_equal(
      map.size(), std::ranges::count_if(model, [](auto& row) { return row.second.has_value(); })));
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("threads on every member lose no increment, and each sees a result of its own") {
  const auto members = GENERATE(1U, 3U);
  grid cluster{members};
  std::vector<std::future<std::vector<std::int64_t>>> threads;
  while (threads.size() < 6)
    threads.push_back(
        std::async(std::launch::async, [map = cluster.open(threads.size() % members)] {
          std::vector<std::int64_t> seen;
          while (seen.size() < 2000)
            seen.push_back(map.execute_on_key("hot", add{1}));
          return seen;
        }));
  std::set<std::int64_t> all;
  for (auto& thread : threads)
    std::ranges::copy(thread.get(), std::inserter(all, all.end()));
  CHECK(all.size() == 12'000);
  CHECK(copies(cluster.open(), "hot") == held(std::min(members, 2U), 12'000));
}

TEST_CASE("one caller's calls to one key apply in order, bulk calls among them") {
  grid cluster{GENERATE(1U, 3U), {.partitions = 3}};
  const auto map = cluster.open();
  map.execute_on_keys(keys(30'000), add{0}); // several slices in each partition
  std::vector<partita::future<std::int64_t>> results;
  for (const auto& key : keys(8)) {
    map.submit_to_entries([](counter& e) { e.edit() += 1; });
    map.submit_to_keys({key}, add{0});
    results.push_back(map.submit_to_key(key, add{0}));
  }
  for (std::int64_t scans = 0; const auto& result : results)
    CHECK(result.get() == ++scans);
}

TEST_CASE("keys and values need no operator== and no hash") {
  using tags = std::unordered_set<std::string>;
  grid cluster;
  const auto map = cluster[0].map<spot, tags>("spots");
  tags rising;
  tags falling(500);
  for (int i = 0; i < 20; ++i) {
    rising.insert(std::to_string(i));
    falling.insert(std::to_string(19 - i));
  }
  for (int row = 0; row < 30; ++row) {
    map.put({row, "A"}, rising);
    CHECK(map.execute_on_key(
        {row, "A"}, [](auto& e, const std::string& tag) { return e.edit().insert(tag).second; },
        "x"));
    map.execute_on_key({row, "A"}, [](auto& e) { e.edit().erase("x"); });
    CHECK(cluster[1].map<spot, tags>("spots").replace({row, "A"}, falling, {"new"}));
  }
  CHECK(map.get_all({{3, "A"}, {3, "B"}}).at({3, "A"}) == tags{"new"});
  CHECK(cluster.repairs() == 0);
}

TEST_CASE("a name that is opened with other types or options is an error that names both") {
  grid cluster;
  cluster[2].map<std::string, std::int64_t>("shared").put("a", 1);
  const auto member = GENERATE(0U, 1U, 2U);
  check_error(error_of([&] {
                return cluster[member].map<spot, std::unordered_set<std::string>>("shared");
              }),
              errc::map_conflict, {"\"shared\"", "map<std::string, long>", "map<spot, "});
  check_error(error_of([&] {
                return cluster[member].map<std::string, std::int64_t>("shared", {.backups = 2});
              }),
              errc::map_conflict, {"1 backup", "2 backups"});
  CHECK(cluster[member].map<std::string, std::int64_t>("shared").get("a") == 1);
}

TEST_CASE("of two members that define one name at once, exactly one succeeds") {
  grid cluster;
  for (const auto& name : keys(30)) {
    const auto opens = [&](std::size_t member) {
      try {
        return cluster[member].map<std::string, std::int64_t>(name, {static_cast<int>(member)}),
               true;
      } catch (const partita::error& failure) {
        return failure.code() != errc::map_conflict;
      }
    };
    auto first = std::async(std::launch::async, opens, 1);
    CHECK(opens(2) != first.get());
  }
}

TEST_CASE("maps with other names are other maps, and bad names and options are refused") {
  const partita::node node;
  const auto open = [&](const std::string& name, int backups = 1) {
    return node.map<std::string, std::int64_t>(name, {backups});
  };
  open("a").put("key", 1);
  CHECK_FALSE(open("b").contains("key"));
  check_error(error_of([&] { return open(""); }), errc::invalid_argument);
  check_error(error_of([&] { return open(std::string(256, 'x')); }), errc::invalid_argument,
              {"255"});
  check_error(error_of([&] { return open("c", -1); }), errc::invalid_argument, {"-1"});
  check_error(error_of([&] { return open("a").with_timeout(0s); }), errc::invalid_argument);
  CHECK(open("a").with_timeout(std::chrono::hours::max()).get("key") == 1);
}
