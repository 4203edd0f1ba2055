#include "../support/grid.hpp"

#include <future>

using namespace test;

namespace {

struct offloaded_wait : wait_at_gate {
  static constexpr bool offload = true;
};

struct offloaded_step : add {
  static constexpr bool offload = true;
};

/// One table for all the members of this process.
struct shared_table {
  static inline std::mutex mutex;
  static inline std::map<std::string, std::int64_t> rows;

  static std::map<std::string, std::int64_t> take() {
    const std::scoped_lock lock{mutex};
    return std::exchange(rows, {});
  }

  std::optional<std::int64_t> load(const std::string& /*key*/) const { return std::nullopt; }
  void store(const std::string& key, std::int64_t value) const {
    const std::scoped_lock lock{mutex};
    rows[key] = value;
  }
  void erase(const std::string& key) const { store(key, 0); }
};

} // namespace

TEST_CASE("slow work gets all of its threads, and no more") {
  constexpr int threads = 5;
  grid cluster{1, {.offload_threads = threads}};
  const auto map = cluster.open();
  for (int round = 1; round <= 20; ++round) {
    const gate closed;
    std::vector<partita::future<std::int64_t>> calls;
    for (const auto& key : keys(threads + 3)) {
      static_cast<void>(map.submit_to_key("quick", offloaded_step{}));
      calls.push_back(map.submit_to_key(key, offloaded_wait{}));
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
  constexpr std::int64_t callers = 4;
  constexpr std::int64_t pairs = 200;
  const bool is_backed = GENERATE(false, true);
  grid cluster{GENERATE(1U, 3U), {.partitions = 2}};
  partita::map_options options;
  if (is_backed)
    options.store = partita::backed_by(shared_table{});
  const auto map = cluster[0].map<std::string, std::int64_t>("counters", options);
  const auto call_in_pairs = [&](const std::string& key) {
    bool is_in_order = true;
    for (std::int64_t i = 0; i < pairs; ++i) {
      const auto first = map.submit_to_key(key, offloaded_step{});
      is_in_order &= map.execute_on_key(key, add{}) > first.get();
    }
    return is_in_order;
  };
  std::vector<std::future<bool>> threads;
  for (std::int64_t i = 0; i < callers; ++i)
    threads.push_back(std::async(std::launch::async, call_in_pairs, i % 2 == 0 ? "a" : "b"));
  for (auto& thread : threads)
    CHECK(thread.get());
  const auto stored = shared_table::take();
  for (const auto* key : {"a", "b"}) {
    CHECK(copies(map, key) == held(map.holders_of(key).size(), callers * pairs));
    CHECK((!is_backed || stored.at(key) == callers * pairs));
  }
}

TEST_CASE("a node that stops amid slow work ends its calls") {
  std::vector<partita::future<std::int64_t>> calls;
  {
    const partita::node node;
    const auto map = node.map<std::string, std::int64_t>("counters");
    for (const auto& key : keys(2000))
      calls.push_back(map.submit_to_key(key, offloaded_step{}));
  }
  CHECK(std::ranges::all_of(calls, [](const auto& call) { return call.ready(); }));
}
