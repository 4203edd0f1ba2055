#pragma once

// The search for an order of operations that a model accepts, after Wing and Gong, with Lowe's
// memory of where it has been.

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace partita::detail {

/// When an operation was under way, among the beginnings and ends of all.
struct interval {
  static constexpr std::uint64_t unknown = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t begin = 0;
  std::uint64_t end = unknown;
  /// Equal for operations that the model cannot tell apart.
  std::size_t likeness = 0;
};

/// Equal states have equal numbers, and the first has 0.
using state_number = std::size_t;

/// The state after an operation, unless the model gives that another output.
using model_step = std::function<std::optional<state_number>(state_number, std::size_t operation)>;

struct linearization {
  enum class answer : std::uint8_t { found, none, out_of_budget };

  answer said = answer::none;
  /// If there is none: the order that got furthest, its state, and the operation that it failed on.
  std::vector<std::size_t> order = {};
  state_number state = 0;
  std::size_t obstacle = 0;
};

/// `operations` are sorted by their beginnings. One with an unknown end may be left out. It backs
/// out of at most `budget` dead ends.
linearization linearize(std::span<const interval> operations, const model_step& step,
                        std::size_t budget);

} // namespace partita::detail
