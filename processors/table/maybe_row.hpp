#pragma once

#include <cstdint>
#include <limits>

namespace partita::detail {

/// The number of a row, or none. A `std::optional` is written in two pieces and read in one, and
/// that stall ends the overlap of one look-up with the next.
class maybe_row {
public:
  maybe_row() = default;
  maybe_row(std::uint32_t number) noexcept : number_(number) {} // NOLINT(*-explicit-*)

  explicit operator bool() const noexcept { return number_ != none; }
  std::uint32_t operator*() const noexcept { return number_; }
  std::size_t value_or(std::size_t other) const noexcept { return *this ? number_ : other; }

private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t number_ = none;
};

} // namespace partita::detail
