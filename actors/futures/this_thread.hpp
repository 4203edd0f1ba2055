#pragma once

// What the current thread is doing for the grid, and so what it may do.

#include <cstdint>
#include <utility>

namespace partita::detail {

enum class duty : std::uint8_t {
  /// A user's own thread. It may block.
  none,
  /// It runs scheduled actors or the links, and others wait for it.
  shared,
  /// It runs a continuation.
  continuation,
  /// It runs a partition, and so cannot take on another.
  partition,
};

// NOLINTNEXTLINE(*-non-const-global-variables)
inline thread_local constinit duty current_duty = duty::none;

/// Set while a simulated cluster ends. The test whose variables its continuations and coroutines
/// refer to has ended before it, so they fail with `closed` and do not run.
// NOLINTNEXTLINE(*-non-const-global-variables)
inline thread_local constinit bool is_abandoning = false;

inline bool may_block() noexcept {
  return current_duty == duty::none;
}

/// Sets the thread's duty until the end of the scope.
class on_duty {
public:
  explicit on_duty(duty now) noexcept : before_(std::exchange(current_duty, now)) {}
  on_duty(const on_duty&) = delete;
  on_duty& operator=(const on_duty&) = delete;
  ~on_duty() { current_duty = before_; }

private:
  duty before_;
};

} // namespace partita::detail
