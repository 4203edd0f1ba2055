#pragma once

#include "partita/actors/calls/pace.hpp"

#include <thread>

namespace partita::detail {

/// Has scans and jobs give way to calls. With every core busy, a thread that a call wakes may wait
/// for a whole tick of the kernel, at each hop. A yield has its price where other programs compute,
/// so there is none while no calls come.
class courtesy {
public:
  static void note_call() noexcept {
    if (const auto now = coarse_microseconds(); now != last_call.load(std::memory_order_relaxed))
      last_call.store(now, std::memory_order_relaxed);
  }

  /// For a thread that has had a turn of long work.
  static void give_way() noexcept {
    constexpr std::int64_t lately = 100'000;
    if (coarse_microseconds() - last_call.load(std::memory_order_relaxed) < lately)
      std::this_thread::yield();
  }

private:
  /// The cores belong to the process, and so to all its nodes.
  static inline constinit std::atomic<std::int64_t> last_call{0};
};

} // namespace partita::detail
