#pragma once

#include "partita/harness/options.hpp"
#include "partita/harness/sim/driver.hpp"

namespace partita::detail {

/// One simulated member's clocks and chance.
class virtual_clock final : public timekeeper {
public:
  virtual_clock(std::shared_ptr<const timeline> time, std::shared_ptr<driver> runs, chance choices)
      : time_(std::move(time)), driver_(std::move(runs)), chance_(choices) {}

  /// What its monotonic clock shows at a virtual time, and back.
  instant shown_at(duration time) const noexcept { return instant{time + ahead}; }
  duration time_of(instant shown) const noexcept {
    return shown == instant::max() ? never : shown.time_since_epoch() - ahead;
  }

  instant now() const noexcept override {
    driver_->note_use();
    return shown_at(time_->now);
  }
  timestamp wall_time() const noexcept override {
    return harness::start_of_time + (time_->now - time_->origin) + skew;
  }
  std::uint64_t random() noexcept override { return chance_.roll(); }

  bool is_quick(const processor_type* /*type*/) noexcept override {
    return !is_frozen && chance_.below(2) == 0;
  }

  void before_sleep(const condition& is_reached, instant deadline) override {
    driver_->run_until([&] { return is_reached() || shown_at(time_->now) >= deadline; },
                       time_of(deadline));
  }

  void request_tick() override {
    if (on_tick_ && tick_due_ == never)
      tick_due_ = time_->now + tick_period;
  }
  duration tick_due() const noexcept { return tick_due_; }
  void tick() {
    tick_due_ = never;
    on_tick_();
  }

  void start(std::function<void()> on_tick) override { on_tick_ = std::move(on_tick); }
  void stop() override {
    on_tick_ = nullptr;
    tick_due_ = never;
  }

  bool is_frozen = false;
  duration skew{};
  /// CAF gives a monotonic time of zero a meaning of its own.
  duration ahead{1};

private:
  std::shared_ptr<const timeline> time_;
  std::shared_ptr<driver> driver_;
  chance chance_;
  std::function<void()> on_tick_;
  duration tick_due_ = never;
};

} // namespace partita::detail
