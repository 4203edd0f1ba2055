#pragma once

#include "partita/actors/calls/load.hpp"
#include "partita/actors/runtime/surroundings.hpp"

#include <condition_variable>
#include <mutex>

namespace partita::detail {

/// Bounds a node's unfinished calls, and the continuations that wait for a grid thread.
class admission {
public:
  explicit admission(std::size_t most_calls) : most_calls_(most_calls) {}

  bool has_room() const noexcept { return load_.is_below(most_calls_, limits::bytes_in_flight); }

  /// Returns once there is room. Throws `overloaded` at the deadline, or at once on a thread that
  /// must not block when the reserve for those is spent too.
  void wait_for_room(timekeeper& time, instant deadline);

  void enter(std::size_t bytes) noexcept { load_.add(bytes); }
  void leave(std::size_t bytes) noexcept;

  void enter_continuation() noexcept {
    ++continuations_;
    enter(0);
  }
  void leave_continuation() noexcept {
    leave(0);
    --continuations_;
  }

  /// Calls and continuations.
  std::size_t calls() const noexcept { return load_.calls(); }

  /// Calls alone, or a few less while the numbers change.
  std::size_t unanswered() const noexcept {
    const auto all = calls();
    return all - std::min(all, continuations_.load());
  }

private:
  alignas(64) load load_;
  const std::size_t most_calls_;
  std::atomic<std::size_t> continuations_{0};
  std::atomic<bool> has_waiters_{false};
  std::mutex mutex_;
  std::condition_variable drained_;
};

} // namespace partita::detail
