#pragma once

#include "partita/processors/connectors/ends.hpp"

namespace partita {

struct generator_options {
  /// In the whole cluster. With 0, as many as the job takes.
  double per_second = 0;
  /// After so many the stream ends.
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
  /// When the first is due; by default when the job starts. A job that is behind catches up.
  std::optional<timestamp> start = {};

  void serialize(auto& ar, unsigned) { ar & per_second & count & start; }
};

namespace detail {

/// Number `n` belongs to the partition `n` modulo their count, so that any run can go on with it.
template <class At>
class generating {
public:
  using output = std::decay_t<std::invoke_result_t<At&, std::uint64_t>>;

  generating(At at, generator_options options) : at_(std::move(at)), options_(options) {}

  void init(const processor_context& context) {
    context_ = &context;
    for (const auto partition : context.partitions())
      next_.push_back(partition);
    if (!options_.start && context.committed_snapshot() == 0)
      options_.start = context.now();
  }

  bool complete(outbox<output>& out) {
    if (next_.empty())
      return true;
    const auto step = context_->table().size();
    const auto partitions = context_->partitions();
    const auto due = std::min(count_due(), options_.count);
    // After a restart some partitions are ahead, and are passed over until the others are level.
    for (; !out.full(); turn_ = turn_ + 1 != next_.size() ? turn_ + 1 : (base_ += step, 0)) {
      const auto number = base_ + partitions[turn_];
      if (number >= due)
        return context_->pause(std::chrono::milliseconds{1}), due == options_.count;
      if (next_[turn_] == number) {
        next_[turn_] += step;
        out.push(at_(number));
      }
    }
    return false;
  }

  void snapshot(state_writer& out) const {
    for (std::size_t i = 0; i < next_.size(); ++i)
      out.add(context_->partitions()[i], next_[i]);
    out.put_shared(options_.start);
  }

  void restore(iarchive& in) {
    const auto next = in.read<std::uint64_t>();
    const auto partitions = context_->partitions();
    const auto partition = next % context_->table().size();
    next_.at(static_cast<std::size_t>(std::ranges::lower_bound(partitions, partition) -
                                      partitions.begin())) = next;
    base_ =
        std::exchange(is_restored_, true) ? std::min(base_, next - partition) : next - partition;
  }
  void restore_shared(std::optional<timestamp> start) {
    options_.start = std::max(options_.start, start);
  }

private:
  std::uint64_t count_due() const {
    constexpr double most = 1e19;
    if (options_.per_second == 0)
      return options_.count;
    const std::chrono::duration<double> spent =
        context_->now() - options_.start.value_or(timestamp{});
    return static_cast<std::uint64_t>(
        std::clamp(spent.count() * options_.per_second + 1, 0.0, most));
  }

  At at_;
  generator_options options_;
  const processor_context* context_ = nullptr;
  /// For each of its partitions.
  std::vector<std::uint64_t> next_;
  std::uint64_t base_ = 0;
  std::size_t turn_ = 0;
  bool is_restored_ = false;
};

} // namespace detail

namespace sources {

/// The stream of `at(0)`, `at(1)` and so on, made on all members. `at` must give the same again.
template <class At>
auto generator(At at, generator_options options = {}) {
  if (const bool is_a_rate = options.per_second >= 0 && options.per_second < 1e18; !is_a_rate)
    throw error{errc::invalid_argument, "per_second must be a number, and not negative"};
  return from("generator", detail::everywhere<detail::generating<At>>(std::move(at), options))
      .endless();
}

} // namespace sources
} // namespace partita
