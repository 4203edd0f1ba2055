#pragma once

// Which processors may run on a borrowed thread: their caller's, or the one that reads the links.
//
// Each type has an account. A run earns one credit for each entry and for each 16 KiB that it
// carries, and costs one for each 16 µs that it took. The clock is the kernel's coarse one, which
// is nearly free to read: it sees few short runs, but charges those a whole tick, so the sum comes
// out right. A type starts without credit, and one that stalls a thread stays on the workers until
// it has paid that back. Debts do not add up, so one that has long been slow, as on large values,
// is soon trusted again.

#include "partita/processors/routine.hpp"

#include <algorithm>
#include <ctime>

namespace partita::detail {

inline std::int64_t coarse_microseconds() noexcept {
  timespec now{};
  static_cast<void>(clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
  return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

inline bool has_been_quick(const processor_type& type) noexcept {
  constexpr std::int32_t trusted_from = 32;
  return type.credit.load(std::memory_order_relaxed) >= trusted_from;
}

/// Gives a type's later slices as many entries as take it a few milliseconds.
inline void adapt_slices(const processor_type& type, std::uint32_t entries,
                         std::chrono::nanoseconds took) noexcept {
  constexpr std::chrono::milliseconds turn{4};
  if (took > 4 * turn)
    entries = std::max(1U, static_cast<std::uint32_t>(turn * entries / took));
  else if (took < turn && entries < limits::slice_entries)
    entries = std::min<std::uint32_t>(2 * entries, limits::slice_entries);
  else
    return;
  type.slice_entries.store(entries, std::memory_order_relaxed);
}

/// Books the time until the end of the scope to a type's account. A thread has one at a time.
class pace_meter {
public:
  /// `type` may be null.
  pace_meter(const processor_type* type, std::int32_t entries) noexcept
      : type_(type), entries_(entries), start_(coarse_microseconds()) {
    running = type != nullptr ? this : nullptr;
  }
  pace_meter(const pace_meter&) = delete;
  pace_meter& operator=(const pace_meter&) = delete;
  ~pace_meter() { stop(); }

  /// Ends this thread's measurement, before it does what is no part of the processor's time. A
  /// thread that wakes another may lose its core to it, and a type that was charged for that would
  /// never get back from the workers.
  static void stop() noexcept {
    if (auto* meter = std::exchange(running, nullptr))
      meter->book();
  }

  /// Stops it, and gives the time.
  std::chrono::microseconds finish() noexcept {
    if (running == this) {
      running = nullptr;
      book();
    }
    return std::chrono::microseconds{took_};
  }

private:
  static constexpr std::int64_t microseconds_per_credit = 16;
  static constexpr std::int64_t most_credit = 4096;
  static constexpr std::int64_t most_debt = 1'000'000;

  void book() noexcept {
    took_ = coarse_microseconds() - start_;
    const auto cost = took_ / microseconds_per_credit;
    const auto before = type_->credit.load(std::memory_order_relaxed);
    // An account that is nearly full is not written, so that threads do not fight over it.
    if (cost == 0 && before > most_credit / 2)
      return;
    const auto least = std::min<std::int64_t>(before, -std::clamp(cost, most_credit, most_debt));
    const auto after = std::clamp(before + entries_ - cost, least, most_credit);
    type_->credit.store(static_cast<std::int32_t>(after), std::memory_order_relaxed);
  }

  static inline thread_local constinit pace_meter* running = nullptr;

  const processor_type* type_;
  std::int32_t entries_;
  std::int64_t start_;
  std::int64_t took_ = 0;
};

} // namespace partita::detail
