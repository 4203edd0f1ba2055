#include "partita/actors/calls/admission.hpp"

#include "partita/actors/futures/this_thread.hpp"

#include <fmt/format.h>

namespace partita::detail {

void admission::wait_for_room(timekeeper& time, instant deadline) {
  if (!may_block() && load_.is_below(2 * most_calls_, 2 * limits::bytes_in_flight))
    return;
  // A waiter is woken when a quarter has drained, and looks for itself in case less ever does.
  constexpr std::chrono::milliseconds look_again{2};
  try {
    if (may_block() && !has_room())
      time.before_sleep([&] { return has_room(); }, deadline);
  } catch (...) {
    throw current_error(errc::overloaded);
  }
  while (!has_room()) {
    if (!may_block() || time.now() >= deadline)
      throw error{errc::overloaded,
                  fmt::format("this node has {} unfinished calls and no room for more; let some "
                              "end first, or raise max_calls_in_flight",
                              calls())};
    std::unique_lock lock{mutex_};
    has_waiters_ = true;
    drained_.wait_for(lock, look_again, [&] { return has_room(); });
  }
}

void admission::leave(std::size_t bytes) noexcept {
  load_.remove(bytes);
  if (has_waiters_.load() &&
      load_.is_below(most_calls_ - most_calls_ / 4, limits::bytes_in_flight / 4 * 3)) {
    const std::scoped_lock lock{mutex_};
    has_waiters_ = false;
    drained_.notify_all();
  }
}

} // namespace partita::detail
