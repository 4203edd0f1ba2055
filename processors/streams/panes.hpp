#pragma once

// A pane is the stretch of event time between two slides. Each event is added to just one, and a
// window is made of panes.

#include "partita/processors/pipeline/aggregates.hpp"
#include "partita/processors/pipeline/group_table.hpp"

namespace partita::detail {

/// The panes that have events, by when they start.
template <class K, class Acc>
class pane_set {
public:
  using pane = group_table<K, Acc>;

  explicit pane_set(timestamp::duration slide) : slide_(slide) {}

  void init(const processor_context& context) noexcept { context_ = &context; }

  timestamp start_of(timestamp time) const noexcept {
    const auto past = time.time_since_epoch() % slide_;
    return time - (past.count() < 0 ? past + slide_ : past);
  }

  [[gnu::always_inline]] pane& at(timestamp time) {
    if (time < latest_start_ || time >= latest_end_) [[unlikely]]
      turn_to(time);
    return *latest_;
  }

  /// When the first starts, or else the end of time.
  timestamp first() const noexcept { return all.empty() ? timestamp::max() : all.begin()->first; }
  pane& front() noexcept { return all.begin()->second; }

  void drop_front() {
    front().clear();
    all.erase(all.begin());
    context_->release(overhead);
    latest_end_ = latest_start_;
  }

  std::map<timestamp, pane> all;

private:
  static constexpr std::size_t overhead = 2 * sizeof(pane);

  [[gnu::noinline]] void turn_to(timestamp time) {
    latest_start_ = start_of(time);
    latest_end_ = latest_start_ + slide_;
    const auto [found, is_new] = all.try_emplace(latest_start_);
    latest_ = &found->second;
    latest_->init(*context_);
    if (is_new)
      context_->hold(overhead);
  }

  timestamp::duration slide_;
  const processor_context* context_ = nullptr;
  pane* latest_ = nullptr;
  timestamp latest_start_;
  timestamp latest_end_;
};

/// One key's closed panes that are still in the window. Each is combined a fixed number of times,
/// however many there are: the older ones hold the sum of themselves and all up to the newer ones,
/// and the newer ones have one running sum.
template <class Acc, class Op>
class pane_queue {
public:
  bool is_empty() const noexcept { return older_.empty() && newer_.empty(); }

  void push(const Op& op, timestamp start, Acc&& pane) {
    if constexpr (!keeps_items<Op>) {
      if (newer_.empty())
        sum_of_newer_ = pane;
      else
        op.combine(sum_of_newer_, Acc(pane));
    }
    newer_.emplace_back(start, std::move(pane));
  }

  /// Requires that it is not empty.
  Acc sum(const Op& op) const {
    if constexpr (keeps_items<Op>) {
      auto whole = newer_.front().second;
      for (const auto& each : std::span{newer_}.subspan(1))
        op.combine(whole, Acc(each.second));
      return whole;
    } else {
      auto whole = older_.empty() ? sum_of_newer_ : older_.back().second;
      if (!older_.empty() && !newer_.empty())
        op.combine(whole, Acc(sum_of_newer_));
      return whole;
    }
  }

  /// Drops the oldest pane if it has that start. Requires that it is not empty.
  void drop(const Op& op, timestamp start) {
    if ((older_.empty() ? newer_.front() : older_.back()).first != start)
      return;
    if constexpr (keeps_items<Op>) {
      newer_.erase(newer_.begin());
    } else {
      if (older_.empty())
        turn_over(op);
      older_.pop_back();
    }
  }

  [[gnu::always_inline]] void prefetch() const noexcept {
    __builtin_prefetch(newer_.data() + newer_.size());
    if (!older_.empty())
      __builtin_prefetch(&older_.back());
  }

  void serialize(auto& ar, unsigned) { ar & next & older_ & newer_ & sum_of_newer_; }

  /// The start of the last pane of its next window.
  timestamp next = timestamp::min();

private:
  void turn_over(const Op& op) {
    std::ranges::reverse(newer_);
    older_.swap(newer_);
    for (std::size_t i = 1; i < older_.size(); ++i)
      op.combine(older_[i].second, Acc(older_[i - 1].second));
    sum_of_newer_ = {};
  }

  /// The oldest comes last.
  std::vector<std::pair<timestamp, Acc>> older_;
  std::vector<std::pair<timestamp, Acc>> newer_;
  Acc sum_of_newer_{};
};

} // namespace partita::detail
