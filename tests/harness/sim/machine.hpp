#pragma once

#include "partita/actors/runtime/runtime.hpp"
#include "partita/harness/sim/network.hpp"
#include "partita/harness/sim/test_system.hpp"
#include "partita/harness/sim/virtual_clock.hpp"

namespace partita::detail {

/// A simulated member: the real runtime, on a test scheduler and a virtual clock.
class machine {
public:
  struct setup {
    const harness::options& settings;
    config own;
    std::size_t index;
    std::shared_ptr<timeline> time;
    std::shared_ptr<driver> runs;
    network& links;
  };

  explicit machine(const setup& parts);

  /// Runs the cluster until the node is in it, unless it has been.
  partita::node& join();

  std::size_t number() const noexcept { return index_; }
  duration leave_timeout() const noexcept { return leave_timeout_; }
  runtime& member() const noexcept { return *member_; }
  virtual_clock& clock() const noexcept { return *clock_; }

  bool is_alive() const noexcept { return !member_->is_stopping(); }
  bool is_frozen() const noexcept { return clock_->is_frozen; }

  /// Whether an actor could run now.
  bool has_work() const noexcept { return !is_frozen() && actors_.has_work(); }

  /// When it does the next thing: a turn, a tick or an actor's timeout.
  duration next_due();
  /// Does that.
  void act();

  /// Shows its actors the time, which has changed.
  void update_clock() noexcept { actors_.set_time(clock_->shown_at(time_.now)); }

  /// Its calls end and its users' actors never run again. Its own actors wind down in their turns.
  void stop();

private:
  std::size_t index_;
  duration leave_timeout_;
  timeline& time_;
  chance chance_;
  test_system actors_;
  std::shared_ptr<virtual_clock> clock_;
  std::shared_ptr<runtime> member_;
  partita::node node_;
  duration turn_due_ = never;
};

} // namespace partita::detail
