#pragma once

#include "partita/processors/streams/watermarks.hpp"

#include <deque>
#include <functional>

namespace partita {

/// How a stream's watermark follows its events.
struct event_time {
  /// An event may be stamped so much earlier than one before it in its input.
  std::chrono::nanoseconds lag = {};
  /// An input that has had nothing for so long does not hold time back.
  std::chrono::nanoseconds idle_after = std::chrono::seconds{1};
  /// Events are stamped with the wall clock as they happen, so time goes on while none come.
  bool is_live = false;

  void serialize(auto& ar, unsigned) { ar & lag & idle_after & is_live; }
};

namespace detail {

template <class T, class F>
class timestamping;
class stream_pilot;

/// The clocks of a member.
struct clocks {
  std::function<instant()> steady;
  std::function<timestamp()> wall;
};

} // namespace detail

/// The inputs of one processor of an endless source, such as partitions or files. Each has an
/// event time of its own, so they may be read in any order. At first there is the input 0.
class stream_inputs {
public:
  explicit stream_inputs(const detail::clocks& time) : time_(time) { add(); }

  /// Gives the number of a new one.
  std::size_t add();

  /// The items that follow are from that input.
  void select(std::size_t input) { current_ = &inputs_.at(input); }
  /// They are in no order, so time does not follow them.
  void select_none() noexcept { current_ = &unordered_; }

  /// The input has been looked at, and all that it had has been emitted.
  void caught_up(std::size_t input);
  /// It will have no more.
  void end(std::size_t input);

private:
  template <class, class>
  friend class detail::timestamping;
  friend class detail::stream_pilot;

  struct progress {
    timestamp latest = timestamp::min();
    /// Whether it has had an item since the last `merge`, and since it last caught up.
    bool has_news = false;
    bool is_busy = true;
    bool has_ended = false;
    detail::instant quiet_since = {};
    timestamp looked = timestamp::min();
  };

  void observe(timestamp time) noexcept {
    current_->latest = std::max(current_->latest, time);
    current_->has_news = current_->is_busy = true;
  }

  timestamp behind(timestamp time) const noexcept;
  timestamp greatest() const noexcept;
  void report(std::size_t input, wire::watermark::flow state);
  wire::watermark merge();

  const detail::clocks& time_;
  /// None if the stream has no timestamps.
  std::optional<event_time> rule_;
  std::deque<progress> inputs_;
  progress unordered_;
  progress* current_ = nullptr;
  detail::watermark_merger merger_{2};
};

} // namespace partita
