#pragma once

#include "../../support/window_sums.hpp"
#include "../support.hpp"

namespace test {

namespace sources = partita::sources;
namespace sinks = partita::sinks;
namespace windows = partita::windows;
using partita::job_status;
using change = partita::event<number, model::event>;

inline harness::options few_partitions(std::uint64_t seed = 0) {
  return {.seed = seed, .settings = {.partitions = 12}, .trace_events = 1000};
}

inline auto open_events(harness::cluster& sim, std::size_t journal = 10'000) {
  return sim.client().map<number, model::event>("events", {.journal = journal});
}

inline model::sums sums_in(harness::cluster& sim, const std::string& map) {
  return model::contents(sim.client().map<model::window, number>(map));
}

struct new_value {
  model::event operator()(const change& c) const { return c.value.value(); }
};

inline auto read_events(partita::pipeline& p,
                        partita::changes_from start = partita::changes_from::now) {
  return p.read(sources::changes<number, model::event>("events", start)).map(new_value{});
}

struct counter_of {
  std::string operator()(const model::event& e) const { return fmt::format("key-{}", e.key); }
};

struct deposit_value {
  void operator()(counter& e, const model::event& each) const { add{each.value}(e); }
};

/// Adds each value to "key-KEY".
inline auto deposits() {
  return sinks::entry_processor<std::string, number>("counters", counter_of{}, deposit_value{});
}

inline counters balances(harness::cluster& sim) {
  return sim.client().map<std::string, number>("counters");
}

/// Ten milliseconds apart, over three keys.
struct nth_event {
  model::event operator()(std::uint64_t n) const {
    return {static_cast<number>(n % 3), static_cast<number>(10 * n), 1};
  }
};

inline partita::pipeline generated_deposits(std::uint64_t count, double per_second = 1000) {
  partita::pipeline p;
  p.read(sources::generator(nth_event{}, {.per_second = per_second, .count = count}))
      .write(deposits());
  return p;
}

inline std::vector<model::event> first_events(std::uint64_t count) {
  std::vector<model::event> all;
  all.reserve(count);
  while (all.size() < count)
    all.push_back(nth_event{}(all.size()));
  return all;
}

inline number total_of(const counters& all) {
  return all.query().values().aggregate(partita::aggregates::summing{});
}

} // namespace test
