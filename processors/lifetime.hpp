#pragma once

#include "partita/messages/ids.hpp"

#include <algorithm>

namespace partita::detail {

/// Any duration converts to this with no overflow.
using any_duration = std::chrono::duration<double>;

/// `span`, cut to what can be added to a time.
inline timestamp::duration bounded(any_duration span) noexcept {
  constexpr any_duration longest = std::chrono::years{100};
  return std::chrono::round<timestamp::duration>(span > any_duration{} ? std::min(span, longest)
                                                                       : any_duration{});
}

/// `time`, or the first or the last that a timestamp can hold.
template <class Duration>
timestamp bounded(std::chrono::sys_time<Duration> time) noexcept {
  constexpr any_duration range = std::chrono::years{290};
  if (const any_duration since = time.time_since_epoch(); std::chrono::abs(since) > range)
    return since > range ? timestamp::max() : timestamp{};
  return std::chrono::time_point_cast<timestamp::duration>(time);
}

/// When an entry expires.
struct lifetime {
  static constexpr bool travels_as_bytes = true;
  static constexpr timestamp never = timestamp::max();

  timestamp end = never;
  /// Zero if it has no idle limit.
  timestamp::duration idle_limit{};
  timestamp used{};

  bool has_idle_limit() const noexcept { return idle_limit.count() != 0; }
  timestamp due() const noexcept {
    return has_idle_limit() ? std::min(end, used + idle_limit) : end;
  }
  bool is_endless() const noexcept { return end == never && !has_idle_limit(); }
};

} // namespace partita::detail
