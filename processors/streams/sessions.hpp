#pragma once

#include "partita/processors/pipeline/stateful.hpp"
#include "partita/processors/streams/windows.hpp"

namespace partita::detail {

template <class Acc>
struct open_session {
  timestamp start;
  timestamp end;
  Acc sum{};

  void serialize(auto& ar, unsigned) { ar & start & end & sum; }
};

/// Windows that a gap closes. An event may bridge two, which then become one.
template <class T, class Key, class Op, bool HasGroups, bool KeepsLate>
class session_windowing {
  using key_type = key_of<Key, T>;
  using accumulator = accumulator_of<Op, T>;
  using session = open_session<accumulator>;
  /// In order, and never empty.
  using sessions = std::vector<session>;
  /// With the time of the one reminder that counts.
  using reminded = std::pair<sessions, timestamp>;
  using outlet = window_outlet<T, key_type, accumulator, Op, HasGroups, KeepsLate>;

public:
  using output = outlet::output;

  session_windowing(Key key, Op op, timestamp::duration gap)
      : key_(std::move(key)), op_(std::move(op)), gap_(gap) {}

  void init(const processor_context& context) { by_key_.init(*(context_ = &context)); }

  void process(T&& item, outbox<output>& out) {
    const auto time = context_->event_time();
    const auto key = own(key_(argument<Key>(std::as_const(item))));
    const auto place = by_key_.place_of(key);
    if (time < closed_ && !is_inside(by_key_.find(place, key), time))
      return context_->count_late(), outlet::emit_late(std::move(item), out);
    auto& [all, due] = by_key_.at(place, key, [] { return reminded{{}, timestamp::max()}; });
    auto at = std::ranges::upper_bound(all, time, {}, &session::end);
    if (at == all.end() || time + gap_ <= at->start) {
      if (time + gap_ < due)
        due_.add(due = time + gap_, key);
      at = all.insert(at, {time, time, start_of<T>(op_)});
    }
    at->start = std::min(at->start, time);
    at->end = std::max(at->end, time + gap_);
    add_to(op_, at->sum, item);
    if (const auto next = std::next(at); next != all.end() && next->start < at->end) {
      at->end = next->end;
      op_.combine(at->sum, std::move(next->sum));
      all.erase(next);
    }
    by_key_.note_change();
  }

  bool on_watermark(timestamp time, outbox<output>& out) {
    closed_ = std::max(closed_, time);
    while (!out.full()) {
      auto key = due_.take(closed_);
      if (!key)
        return true;
      if (const auto number = by_key_.row_of(by_key_.place_of(*key), *key);
          number && by_key_[*number].second.second <= closed_)
        close(*number, out);
    }
    return false;
  }

  bool complete(outbox<output>& out) { return on_watermark(timestamp::max(), out); }

  bool snapshot(state_writer& out) {
    return save_rows(by_key_, saved_, out,
                     [&](auto& key, auto& row) { out.put(key, row.first); }) &&
           (out.put_shared(closed_), true);
  }
  void restore(key_type key, sessions all) {
    const auto due = all.front().end;
    due_.add(due, key);
    by_key_.at(std::move(key), [&] { return reminded{std::move(all), due}; });
  }
  void restore_shared(timestamp closed) { closed_ = std::max(closed_, closed); }

private:
  static bool is_inside(const reminded* row, timestamp time) {
    return row != nullptr && time >= row->first.front().start;
  }

  void close(std::uint32_t number, outbox<output>& out) {
    auto& [key, row] = by_key_[number];
    auto& [all, due] = row;
    const auto open = std::ranges::upper_bound(all, closed_, {}, &session::end);
    for (auto& [start, end, sum] : std::ranges::subrange{all.begin(), open})
      outlet::emit(start, end, key, finish_of(op_, std::move(sum)), out);
    all.erase(all.begin(), open);
    if (all.empty())
      by_key_.erase(number);
    else
      due_.add(due = all.front().end, key);
  }

  Key key_;
  Op op_;
  timestamp::duration gap_;
  const processor_context* context_ = nullptr;
  timestamp closed_ = timestamp::min();
  group_table<key_type, reminded> by_key_;
  /// Each key has one no later than its first session ends.
  reminders<key_type> due_;
  std::size_t saved_ = 0;
};

} // namespace partita::detail
