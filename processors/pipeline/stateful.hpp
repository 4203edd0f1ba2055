#pragma once

// The processors of the stages that carry a state from item to item.

#include "partita/processors/pipeline/aggregates.hpp"
#include "partita/processors/pipeline/group_table.hpp"
#include "partita/processors/streams/state.hpp"

#include <queue>

namespace partita::detail {

/// Gives `put` the rows from `next` on, until `out` is full. True once it has had all.
template <class K, class V>
bool save_rows(group_table<K, V>& rows, std::size_t& next, const state_writer& out,
               const auto& put) {
  for (; next < rows.size() && !out.full(); ++next)
    put(std::as_const(rows[next].first), std::as_const(rows[next].second));
  return next == rows.size() && (next = 0, true);
}

/// When keys are to be looked at again, in event time.
template <class K>
class reminders {
public:
  void add(timestamp due, K key) { heap_.push({due, std::move(key)}); }

  /// A key that is due by `now`.
  std::optional<K> take(timestamp now) {
    if (heap_.empty() || heap_.top().due > now)
      return std::nullopt;
    std::optional<K> key = heap_.top().key;
    heap_.pop();
    return key;
  }

private:
  struct reminder {
    timestamp due;
    K key;

    bool operator<(const reminder& other) const noexcept { return due > other.due; }
  };

  std::priority_queue<reminder> heap_;
};

template <class T, class Key, class State, class F>
class stateful_mapping {
  using key_type = key_of<Key, T>;

public:
  using output = applied<F, T, State&>;

  stateful_mapping(Key key, State initial, F f)
      : key_(std::move(key)), initial_(std::move(initial)), f_(std::move(f)) {}

  void init(const processor_context& context) { states_.init(context); }

  void process(T&& item, outbox<output>& out) {
    auto& state = states_.at(key_(argument<Key>(std::as_const(item))), [this] { return initial_; });
    out.push(f_(state, argument<F, State&>(std::move(item))));
    states_.note_change();
  }

  bool snapshot(state_writer& out) {
    return save_rows(states_, saved_, out, [&](auto& key, auto& state) { out.put(key, state); });
  }
  void restore(key_type key, State state) {
    states_.at(std::move(key), [&] { return std::move(state); });
  }

private:
  Key key_;
  State initial_;
  F f_;
  group_table<key_type, State> states_;
  std::size_t saved_ = 0;
};

/// The same, but a key starts afresh once it has had no item for its `life`.
template <class T, class Key, class State, class F>
class expiring_mapping {
  using key_type = key_of<Key, T>;
  /// With the time at which it ends.
  using mortal = std::pair<State, timestamp>;

public:
  using output = applied<F, T, State&>;

  expiring_mapping(Key key, State initial, F f, timestamp::duration life)
      : key_(std::move(key)), initial_(std::move(initial)), f_(std::move(f)), life_(life) {}

  void init(const processor_context& context) { states_.init(*(context_ = &context)); }

  void process(T&& item, outbox<output>& out) {
    const auto time = context_->event_time();
    auto& [state, end] = at(key_(argument<Key>(std::as_const(item))),
                            [&] { return mortal{initial_, time + life_}; });
    if (time >= end) // the watermark may be behind
      state = initial_;
    end = std::max(end, time + life_);
    out.push(f_(state, argument<F, State&>(std::move(item))));
    states_.note_change();
  }

  bool on_watermark(timestamp now) {
    constexpr int most_keys = 4096;
    for (int count = 0; count < most_keys; ++count) {
      auto key = due_.take(now);
      if (!key)
        return true;
      const auto number = states_.row_of(states_.place_of(*key), *key).value_or(0);
      if (const auto end = states_[number].second.second; end > now)
        due_.add(end, std::move(*key));
      else
        states_.erase(number);
    }
    return false;
  }

  bool snapshot(state_writer& out) {
    return save_rows(states_, saved_, out, [&](auto& key, auto& state) { out.put(key, state); });
  }
  void restore(key_type key, mortal state) {
    at(key, [&] { return std::move(state); });
  }

private:
  /// Each row has one reminder.
  mortal& at(const auto& key, const auto& make) {
    return states_.at(key, [&] {
      auto made = make();
      due_.add(made.second, own(key));
      return made;
    });
  }

  Key key_;
  State initial_;
  F f_;
  timestamp::duration life_;
  const processor_context* context_ = nullptr;
  group_table<key_type, mortal> states_;
  reminders<key_type> due_;
  std::size_t saved_ = 0;
};

/// The function of a rolling aggregate. It gives the result so far, with the key if there is one.
template <class Key, class Op, bool HasGroups>
struct rolling {
  Key key;
  Op op;

  template <class Acc, class T>
  auto operator()(Acc& so_far, const T& item) {
    add_to(op, so_far, item);
    if constexpr (HasGroups)
      return std::make_pair(own(key(argument<Key>(item))), finish_of(op, Acc(so_far)));
    else
      return finish_of(op, Acc(so_far));
  }
  void serialize(auto& ar, unsigned) { ar & key & op; }
};

} // namespace partita::detail
