#pragma once

#include "partita/processors/connectors/ends.hpp"

namespace partita {

struct replayable_options {
  /// Each has a position and an event time of its own, and they are spread over the members.
  std::size_t inputs = 1;
};

namespace detail {

/// Input `n` goes with the partition `n` modulo their count.
template <class Open, class Fill>
class replaying {
  static_assert(has_signature<Fill> && arity_of<Fill> == 3,
                "partita: a replayable source is filled by a function "
                "`bool(State&, Position&, partita::outbox<T>&)`, with the types spelled out");
  using position_type = parameter<Fill, 1>;
  using state_type =
      std::invoke_result_t<Open&, const processor_context&, std::size_t, const position_type&>;

public:
  static constexpr bool blocking = true;
  using output = parameter<Fill, 2>::value_type;

  replaying(Open open, Fill fill, std::size_t count)
      : open_(std::move(open)), fill_(std::move(fill)), count_(count) {}

  void init(const processor_context& context) {
    context_ = &context;
    context.inputs().end(0);
    for (const auto partition : context.partitions())
      for (std::size_t number = partition; number < count_; number += context.table().size())
        own_[number].input = context.inputs().add();
  }

  bool complete(outbox<output>& out) {
    for (auto left = own_.size(); left != 0 && !out.full(); --left) {
      auto next = own_.upper_bound(latest_);
      next = next != own_.end() ? next : own_.begin();
      read(latest_ = next->first, next->second, out);
    }
    return std::ranges::all_of(own_, [](const auto& each) { return each.second.has_ended; });
  }

  void snapshot(state_writer& out) const {
    for (const auto& [number, each] : own_)
      out.add(static_cast<partition_id>(number % context_->table().size()), number, each.position,
              each.has_ended);
  }

  void restore(iarchive& in) {
    auto& each = own_.at(in.read<std::size_t>());
    in >> each.position >> each.has_ended;
    if (each.has_ended)
      context_->inputs().end(each.input);
  }

private:
  struct reading {
    std::size_t input = 0;
    position_type position{};
    bool has_ended = false;
    std::unique_ptr<state_type> state;
  };

  void read(std::size_t number, reading& each, outbox<output>& out) {
    if (each.has_ended)
      return;
    if (!each.state) // NOLINTNEXTLINE(modernize-make-unique): it need not move
      each.state.reset(new state_type(open_(*context_, number, std::as_const(each.position))));
    auto& inputs = context_->inputs();
    const auto before = out.pushed();
    inputs.select(each.input);
    each.has_ended = fill_(*each.state, each.position, out);
    if (each.has_ended)
      inputs.end(each.input), each.state.reset();
    else if (out.pushed() == before)
      inputs.caught_up(each.input);
  }

  Open open_;
  Fill fill_;
  std::size_t count_;
  const processor_context* context_ = nullptr;
  std::map<std::size_t, reading> own_;
  /// They take turns.
  std::size_t latest_ = 0;
};

} // namespace detail

namespace sources {

/// A stream of your own that can be read again from any position. For each input in each run,
/// `open(context, input, position)` makes a state. `fill(state, position, outbox)` emits what there
/// is now, moves the position past that, and gives true if the input has ended.
template <class Open, class Fill>
auto replayable(std::string name, Open open, Fill fill, replayable_options options = {}) {
  using processor = detail::replaying<Open, Fill>;
  detail::check_range("the number of inputs", options.inputs, limits::stream_inputs);
  return from(std::move(name),
              detail::on_each_member<processor>(std::move(open), std::move(fill), options.inputs))
      .endless();
}

} // namespace sources
} // namespace partita
