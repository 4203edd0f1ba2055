#include "partita/actors/calls/call_meter.hpp"

#include <algorithm>

namespace partita::detail {

void call_meter::begin_timing(call& what) noexcept {
  constexpr int longest_stride = 256;
  what.began = std::chrono::steady_clock::now();
  what.stands_for = std::exchange(own.calls, 0);
  const auto pause = what.began - std::exchange(own.last, what.began);
  const bool is_quick = pause < what.stands_for * std::chrono::microseconds{100};
  own.stride =
      static_cast<std::uint16_t>(is_quick ? std::min(2 * what.stands_for, longest_stride) : 1);
}

void call_meter::end(const call& what, const std::optional<error>& failure) noexcept {
  if (failure)
    ++failures[static_cast<std::uint8_t>(failure->code())];
  if (what.stands_for == 0)
    return;
  const auto took = std::chrono::duration<double>{std::chrono::steady_clock::now() - what.began};
  const auto bucket = std::ranges::lower_bound(bounds, took.count()) - bounds.begin();
  buckets[static_cast<std::size_t>(bucket)] += what.stands_for;
  seconds += took.count() * what.stands_for;
}

} // namespace partita::detail
