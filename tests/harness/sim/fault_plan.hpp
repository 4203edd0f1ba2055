#pragma once

#include "partita/harness/explore.hpp"

namespace partita::detail {

/// A fault that strikes at a moment of the `fault_window`.
struct planned_fault {
  std::size_t moment = 0;
  std::string text;
  std::function<void(harness::cluster&)> strike;
  /// Null if it is for good.
  std::function<void(harness::cluster&)> undo = {};
  harness::duration lasts{};
};

/// All that it takes to repeat a run: which of the seed's faults strike, and between which moments.
struct itinerary {
  std::uint64_t seed = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::vector<std::size_t> kept = {};

  /// "42", or "42/10-812/0,2" if it has faults.
  std::string line() const;
  /// Throws `invalid_argument`.
  static itinerary from_line(const std::string& line);
};

/// All the faults of the itinerary's seed, whether or not it keeps them.
std::vector<planned_fault> plan_faults(const harness::search& how, const itinerary& way);

} // namespace partita::detail
