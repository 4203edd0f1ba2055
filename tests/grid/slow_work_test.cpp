#include "../support/grid.hpp"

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

/// One table for all the members of this process.
struct shared_table {
  static inline std::mutex mutex;
  static inline std::map<std::string, std::int64_t> rows;

  static std::map<std::string, std::int64_t> take() {
    const std::scoped_lock lock{mutex};
    return std::exchange(rows, {});
  }

  static std::optional<std::int64_t> load(const std::string& /*key*/) { return std::nullopt; }
  static void store(const std::string& key, std::int64_t value) {
    const std::scoped_lock lock{mutex};
    rows[key] = value;
  }
  static void erase(const std::string& key) { store(key, 0); }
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
        std::array<std::int64_t, 4>{1, 11, 111, 113});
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
      "b", [](counter& e) { e.neighbor<std::string, std::int64_t>("counters-1", "a").set(40); });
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
  map.execute_on_keys(keys(entries), add{});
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

TEST_CASE("slow work gets all of its threads, and no more") {
  constexpr int threads = 5;
  grid cluster{1, {.offload_threads = threads}};
  const auto map = cluster.open();
  for (int round = 1; round <= 20; ++round) {
    const gate closed;
    std::vector<partita::future<std::int64_t>> calls;
    for (const auto& key : keys(threads + 3)) {
      static_cast<void>(map.submit_to_key("quick", offloaded_add{}));
      calls.push_back(map.submit_to_key(key, offloaded_at_gate{}));
    }
    REQUIRE(eventually([] { return gate::arrivals() >= threads; }));
    map.put("other", round);
    CHECK(gate::arrivals() == threads);
    gate::open();
    for (const auto& call : calls)
      CHECK(call.get() == round);
  }
}

TEST_CASE("offloaded and other calls of many threads apply once and in order") {
  constexpr std::int64_t pairs = 200;
  constexpr std::int64_t calls_per_key = 4 * pairs;
  const bool is_backed = GENERATE(false, true);
  grid cluster{GENERATE(1U, 3U), {.partitions = 2}};
  partita::map_options options;
  if (is_backed)
    options.store = partita::backed_by(shared_table{});
  const auto map = cluster[0].map<std::string, std::int64_t>("counters", options);
  const auto call_in_pairs = [&](const std::string& key) {
    bool is_in_order = true;
    for (std::int64_t i = 0; i < pairs; ++i) {
      const auto first = map.submit_to_key(key, offloaded_add{});
      is_in_order &= map.execute_on_key(key, add{}) > first.get();
    }
    return is_in_order;
  };
  std::vector<std::future<bool>> threads;
  for (const auto* key : {"a", "a", "b", "b"})
    threads.push_back(std::async(std::launch::async, call_in_pairs, key));
  for (auto& thread : threads)
    CHECK(thread.get());
  const auto stored = shared_table::take();
  for (const auto* key : {"a", "b"}) {
    CHECK(copies(map, key) == held(map.holders_of(key).size(), calls_per_key));
    CHECK((!is_backed || stored.at(key) == calls_per_key));
  }
}

TEST_CASE("slow work that has not begun ends with its map") {
  grid cluster{1, {.offload_threads = 1}};
  const auto map = cluster.open();
  const gate closed;
  std::vector<partita::future<std::int64_t>> calls;
  for (const auto& key : keys(10))
    calls.push_back(map.submit_to_key(key, offloaded_at_gate{}));
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));
  map.destroy();
  gate::open();
  for (const auto& call : calls)
    check_error(error_of([&] { return call.get(); }), errc::no_map);
  CHECK(gate::arrivals() == 1);
  check_error(error_of([&] { return map.holders_of("a"); }), errc::no_map);
}

TEST_CASE("a node that leaves ends its own calls as closed") {
  grid cluster{2};
  const partita::node caller{{.seeds = {cluster[0].self().address}, .role = partita::role::client}};
  const auto map = caller.map<std::string, std::int64_t>("counters");
  const gate closed;
  const auto call = map.submit_to_key("a", offloaded_at_gate{});
  REQUIRE(eventually([] { return gate::arrivals() == 1; }));
  CHECK(caller.leave());
  check_error(error_of([&] { return call.get(); }), errc::closed);
  check_error(error_of([&] { return map.holders_of("a"); }), errc::closed);
}

TEST_CASE("any thread may destroy a node, whichever have made and used it") {
  std::optional<partita::node> node{std::in_place};
  const auto map = node->map<std::string, std::int64_t>("counters");
  for (int i = 0; i < 100; ++i) // which makes it quick enough for this thread to send off
    map.execute_on_key("a", offloaded_add{});
  std::vector<partita::future<std::int64_t>> calls;
  for (const auto& key : keys(1000))
    calls.push_back(map.submit_to_key(key, offloaded_add{}));
  std::thread{[&] { node.reset(); }}.join();
  CHECK(std::ranges::all_of(calls, [](const auto& call) { return call.ready(); }));
}
