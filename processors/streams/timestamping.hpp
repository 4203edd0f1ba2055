#pragma once

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/lifetime.hpp"
#include "partita/processors/streams/state.hpp"

namespace partita::detail {

/// Throws `invalid_argument` unless `span` is from `least` to thirty years.
timestamp::duration checked_span(std::string_view what, any_duration span,
                                 timestamp::duration least);

[[noreturn]] void refuse_event_time(any_duration since_epoch);

/// Any window or life can be added to it.
template <class Rep, class Period>
timestamp as_event_time(std::chrono::duration<Rep, Period> since_epoch) {
  constexpr any_duration range = std::chrono::years{200};
  if (const any_duration roughly = since_epoch; !(std::chrono::abs(roughly) < range)) [[unlikely]]
    refuse_event_time(roughly);
  return timestamp{std::chrono::duration_cast<timestamp::duration>(since_epoch)};
}
template <class Duration>
timestamp as_event_time(std::chrono::sys_time<Duration> time) {
  return as_event_time(time.time_since_epoch());
}

/// Gives each item its event time, and has the watermark of the source's input follow that.
template <class T, class F>
class timestamping {
  static_assert(
      requires(applied<F, const T&> time) { as_event_time(time); },
      "partita: timestamps takes a function from an item to a time_point of the system "
      "clock, or to a duration since its epoch");

public:
  static constexpr bool is_fused = true;

  timestamping(F time_of, event_time rule) : time_of_(std::move(time_of)), rule_(rule) {}

  void init(const processor_context& context) {
    inputs_ = &insider::task(context).inputs;
    inputs_->rule_ = rule_;
  }

  void process(T&& item, outbox<T>& out) {
    const auto time = as_event_time(time_of_(argument<F>(std::as_const(item))));
    inputs_->observe(time);
    out.push_at(time, std::move(item));
  }

  /// With this, windows that were due close after a restart although no more events come.
  void snapshot(state_writer& out) const { out.put_shared(inputs_->greatest()); }
  void restore_shared(timestamp greatest) {
    inputs_->unordered_.latest = std::max(inputs_->unordered_.latest, greatest);
  }

private:
  F time_of_;
  event_time rule_;
  stream_inputs* inputs_ = nullptr;
};

} // namespace partita::detail
