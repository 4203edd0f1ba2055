#pragma once

#include "partita/harness/cluster.hpp"

#include <iostream>

namespace partita::harness {

/// What `explore` may do to a cluster. Freezes, splits and delays end by themselves.
enum class fault : std::uint8_t {
  kill,
  freeze,
  /// Some members from all the others.
  split,
  /// One member from one other.
  partial_split,
  one_way_split,
  delay,
  cut,
  skew,
  jump,
  add,
  leave,
};

/// How `explore` searches.
struct search {
  /// Its seed is the first that is tried.
  options cluster = {};
  std::size_t seeds = 100;
  std::vector<fault> faults = {fault::kill,          fault::freeze,        fault::split,
                               fault::partial_split, fault::one_way_split, fault::delay,
                               fault::cut,           fault::skew,          fault::jump,
                               fault::add,           fault::leave};
  /// In one run.
  std::size_t most_faults = 4;
  /// Members that are never killed or frozen, and never leave.
  group spared = {};
  /// Runs only this failure's `replay`. The environment's `PARTITA_REPLAY` does the same.
  std::string replay = {};
  /// Where a failure is printed, unless it is null.
  std::ostream* report = &std::cerr;
};

/// A run in which the scenario failed. Without any one of its faults, the scenario passes.
struct failure {
  std::uint64_t seed = 0;
  /// What the scenario threw or expected.
  std::string reason;
  std::vector<std::string> faults;
  std::string replay;
  harness::trace trace;
  /// False if the same seed and faults then gave another run.
  bool is_repeatable = true;

  /// All of the above, with the end of the trace.
  std::string text() const;
};

/// True if the scenario passed every time.
struct [[nodiscard]] exploration {
  /// How many were tried.
  std::size_t seeds = 0;
  /// How many struck, in all runs.
  std::size_t faults = 0;
  std::optional<harness::failure> failure;

  explicit operator bool() const noexcept { return !failure; }
  friend std::ostream& operator<<(std::ostream& out, const exploration& found);
};

/// Runs a scenario on a new cluster for each seed, once with no faults and once with random ones,
/// until it fails.
exploration explore_each(const search& how, const std::function<void(cluster&)>& scenario);

/// The scenario fails by throwing, by an unmet expectation, or by returning a false `bool` or
/// `verdict`. It must keep no state between its runs.
template <std::invocable<cluster&> Scenario>
exploration explore(const search& how, Scenario scenario) {
  using returned = std::invoke_result_t<Scenario&, cluster&>;
  return explore_each(how, [&](cluster& sim) {
    if constexpr (std::is_void_v<returned>)
      scenario(sim);
    else if constexpr (std::is_same_v<returned, bool>)
      sim.expect(scenario(sim), "the scenario returned false");
    else if constexpr (std::is_same_v<returned, future<void>>)
      scenario(sim).get();
    else if constexpr (std::is_same_v<returned, future<bool>>)
      sim.expect(scenario(sim).get(), "the scenario returned false");
    else if constexpr (std::is_same_v<returned, future<verdict>>)
      sim.expect(scenario(sim).get());
    else
      sim.expect(scenario(sim));
  });
}

template <std::invocable<cluster&> Scenario>
exploration explore(Scenario scenario) {
  return explore({}, std::move(scenario));
}

} // namespace partita::harness
