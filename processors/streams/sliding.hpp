#pragma once

// Sliding and tumbling windows take two steps, as an aggregation of a batch does. Where late events
// are wanted they take only the second, which then still has them.

#include "partita/processors/pipeline/stateful.hpp"
#include "partita/processors/streams/panes.hpp"
#include "partita/processors/streams/windows.hpp"

namespace partita::detail {

/// Some events of one key in one pane.
template <class K, class Acc>
struct pane_part {
  K key{};
  Acc sum{};
  std::uint32_t events = 0;

  void serialize(auto& ar, unsigned) { ar & key & sum & events; }
};

struct key_of_part {
  const auto& operator()(const auto& part) const { return part.key; }
};

/// The first step, where the events are. It only saves traffic, and so has no part in snapshots.
template <class T, class Key, class Op>
class pane_accumulating {
  using key_type = key_of<Key, T>;
  using accumulator = accumulator_of<Op, T>;
  using counted = std::pair<accumulator, std::uint32_t>;

public:
  static constexpr bool is_fused = true;
  using output = pane_part<key_type, accumulator>;

  pane_accumulating(Key key, Op op, timestamp::duration slide)
      : key_(std::move(key)), op_(std::move(op)), slide_(slide), panes_(slide) {}

  void init(const processor_context& context) {
    task_ = &insider::task(context);
    panes_.init(context);
  }

  [[gnu::always_inline]] void process(T&& item, outbox<output>& out) {
    auto& pane = panes_.at(task_->turn.time);
    auto& [sum, events] = pane.at(key_(argument<Key>(std::as_const(item))),
                                  [this] { return counted{start_of<T>(op_), 0}; });
    add_to(op_, sum, item);
    ++events;
    pane.note_change();
    if (++items_ % 1024 == 0) [[unlikely]]
      review(out);
  }

  bool flush(outbox<output>& out) {
    return pass_on(task_->must_drain ? timestamp::max() : watermark_, out);
  }
  bool on_watermark(timestamp time, outbox<output>& out) { return pass_on(watermark_ = time, out); }
  bool complete(outbox<output>& out) { return pass_on(timestamp::max(), out); }

private:
  /// One accumulator must fit an item, and its events their count.
  [[gnu::noinline]] void review(outbox<output>& out) {
    constexpr std::size_t most_panes = 256;
    std::size_t bytes = 0;
    if (panes_.all.size() <= most_panes)
      for (const auto& each : panes_.all)
        bytes += each.second.bytes();
    if (panes_.all.size() > most_panes || bytes > 4 * limits::mib || items_ == 0)
      belatedly([&] { pass_on(timestamp::max(), out, false); });
  }

  /// Emits the panes that have ended by `time`.
  bool pass_on(timestamp time, outbox<output>& out, bool may_stop = true) {
    for (; !panes_.all.empty() && panes_.first() + slide_ <= time; panes_.drop_front()) {
      for (auto& pane = panes_.front(); emitted_ < pane.size(); ++emitted_) {
        if (may_stop && out.full())
          return false;
        auto& [key, held] = pane[emitted_];
        out.push_at(panes_.first(), {std::move(key), std::move(held.first), held.second});
      }
      emitted_ = 0;
    }
    return true;
  }

  Key key_;
  Op op_;
  timestamp::duration slide_;
  pane_set<key_type, counted> panes_;
  const task_link* task_ = nullptr;
  timestamp watermark_ = timestamp::min();
  std::uint32_t items_ = 0;
  std::size_t emitted_ = 0;
};

/// The second step, where the key belongs. It takes `pane_part`s, or with `KeepsLate` events.
template <class T, class Key, class Acc, class Op, bool HasGroups, bool KeepsLate>
class sliding_windowing {
  using key_type = key_of<Key, T>;
  using queue = pane_queue<Acc, Op>;
  using outlet = window_outlet<T, key_type, Acc, Op, HasGroups, KeepsLate>;

public:
  using output = outlet::output;

  sliding_windowing(Key key, Op op, windows::sliding shape)
      : key_(std::move(key)), op_(std::move(op)), shape_(shape), open_(shape.slide) {}

  void init(const processor_context& context) {
    context_ = &context;
    open_.init(context);
    queues_.init(context);
  }

  void process(T&& item, outbox<output>& out) {
    const auto time = context_->event_time();
    if constexpr (KeepsLate) {
      if (time < closed_)
        return context_->count_late(), outlet::emit_late(std::move(item), out);
      auto& pane = open_.at(time);
      add_to(op_,
             pane.at(key_(argument<Key>(std::as_const(item))), [this] { return start_of<T>(op_); }),
             item);
      pane.note_change();
    } else if (time < closed_) {
      context_->count_late(item.events);
    } else {
      merge(time, std::move(item.key), std::move(item.sum));
    }
  }

  bool on_watermark(timestamp time, outbox<output>& out) {
    closed_ = std::max(closed_, open_.start_of(time));
    return emit_closed(out);
  }

  bool complete(outbox<output>& out) { return closed_ = timestamp::max(), emit_closed(out); }

  bool snapshot(state_writer& out) {
    for (auto at = open_.all.lower_bound(saving_); at != open_.all.end(); ++at) {
      saving_ = at->first;
      if (!save_rows(at->second, row_, out, [&](auto& key, auto& sum) {
            out.add(out.partition_of(key), key, true, saving_, sum);
          }))
        return false;
    }
    saving_ = timestamp::max();
    if (!save_rows(queues_, row_, out, [&](auto& key, auto& panes) {
          out.add(out.partition_of(key), key, false, panes);
        }))
      return false;
    saving_ = timestamp::min();
    return out.put_shared(closed_), true;
  }

  void restore(iarchive& in) {
    auto key = in.read<key_type>();
    if (in.read<bool>()) {
      const auto start = in.read<timestamp>();
      return merge(start, std::move(key), in.read<Acc>());
    }
    const auto& panes = queues_.at(std::move(key), [&] { return in.read<queue>(); });
    next_ = queues_.size() == 1 ? panes.next : std::min(next_, panes.next);
  }

  /// Processors need not have come equally far, so each queue knows its own next window.
  void restore_shared(timestamp closed) { closed_ = std::max(closed_, closed); }

private:
  static constexpr std::size_t look_ahead = 8;

  void merge(timestamp time, key_type&& key, Acc&& more) {
    auto& pane = open_.at(time);
    const auto before = pane.size();
    auto& whole = pane.at(std::move(key), [&] { return std::move(more); });
    if (pane.size() != before)
      return;
    const auto added = pane.grows ? weight_of(more) : 0;
    op_.combine(whole, std::move(more));
    pane.note_change(added);
  }

  bool emit_closed(outbox<output>& out) {
    for (;;) {
      // A stretch with no events is skipped.
      const auto last = queues_.size() == 0 ? open_.first() : std::min(next_, open_.first());
      if (last >= closed_)
        return true;
      next_ = last;
      if ((open_.first() == last && !close_pane(out)) || !emit_window(out))
        return false;
      next_ += shape_.slide;
    }
  }

  bool close_pane(outbox<output>& out) {
    for (auto& pane = open_.front(); row_ < pane.size(); ++row_) {
      if (out.full())
        return false;
      auto& [key, sum] = pane[row_];
      if (shape_.length == shape_.slide) {
        emit(key, std::move(sum), out);
        continue;
      }
      const auto added = pane.grows ? weight_of(sum) : sizeof(timestamp) + sizeof sum;
      queues_.at(pane.place_at(row_), std::move(key), [] { return queue{}; })
          .push(op_, next_, std::move(sum));
      queues_.note_change(added);
    }
    row_ = 0;
    open_.drop_front();
    return true;
  }

  bool emit_window(outbox<output>& out) {
    const auto end = next_ + shape_.slide;
    while (row_ < queues_.size()) {
      if (out.full())
        return false;
      if (row_ + look_ahead < queues_.size())
        queues_[row_ + look_ahead].second.prefetch();
      auto& [key, panes] = queues_[row_];
      if (panes.next <= next_) {
        emit(key, panes.sum(op_), out);
        panes.next = end;
        panes.drop(op_, end - shape_.length);
      }
      if (panes.is_empty())
        queues_.erase(row_);
      else
        ++row_;
    }
    row_ = 0;
    return true;
  }

  void emit(const key_type& key, Acc&& sum, outbox<output>& out) const {
    const auto end = next_ + shape_.slide;
    outlet::emit(end - shape_.length, end, key, finish_of(op_, std::move(sum)), out);
  }

  Key key_;
  Op op_;
  windows::sliding shape_;
  const processor_context* context_ = nullptr;
  /// Earlier events are late.
  timestamp closed_ = timestamp::min();
  pane_set<key_type, Acc> open_;
  group_table<key_type, queue> queues_;
  /// The start of the last pane of the next window, while there are queues.
  timestamp next_;
  /// Where it is in emitting or in saving.
  std::size_t row_ = 0;
  timestamp saving_ = timestamp::min();
};

} // namespace partita::detail
