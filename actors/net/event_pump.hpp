#pragma once

#include "partita/actors/net/address.hpp"

#include <boost/asio/executor_work_guard.hpp>

#include <thread>

namespace partita::detail {

/// Runs the handlers of an `io_context` in rounds, so that one write can answer several reads.
class event_pump {
public:
  event_pump(asio::io_context& io, bool lingers)
      : io_(io),
        busy_(asio::make_work_guard(io)),
        paused_until_(lingers ? clock::time_point{} : clock::time_point::max()) {}

  /// Waits for a handler and runs it, and then a few more if they are ready.
  void drain() {
    constexpr int most_handlers = 8;
    if (!linger())
      io_.run_one();
    for (int handled = 1; handled < most_handlers && io_.poll_one() != 0;)
      ++handled;
  }

private:
  using clock = std::chrono::steady_clock;

  /// Waking a core costs the sender more than its write does, so the thread yields a few times
  /// before it sleeps. Beside a thread that computes, a yield costs a whole time slice, and the
  /// pump then goes straight to sleep for a while. True if a handler ran.
  bool linger() {
    constexpr int most_yields = 16;
    constexpr std::chrono::milliseconds time_slice{1};
    constexpr int pause_factor = 20;
    auto before = clock::now();
    for (int yields = 0; yields < most_yields && before >= paused_until_; ++yields) {
      std::this_thread::yield();
      const auto after = clock::now();
      if (after - before > time_slice)
        paused_until_ =
            after + pause_factor * std::min<clock::duration>(after - before, 10 * time_slice);
      if (io_.poll_one() != 0)
        return true;
      before = after;
    }
    return false;
  }

  asio::io_context& io_;
  asio::executor_work_guard<asio::io_context::executor_type> busy_;
  clock::time_point paused_until_;
};

} // namespace partita::detail
