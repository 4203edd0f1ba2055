#pragma once

#include "partita/harness/checks/linearize.hpp"
#include "partita/harness/checks/show.hpp"
#include "partita/harness/cluster.hpp"

#include <unordered_map>

namespace partita::harness {

/// What was asked of some keys, what came back, and in which order. Inputs and outputs are
/// serializable, and equal when they serialize the same fields. Any thread may use it.
template <class In, class Out>
class history {
public:
  /// The number of an operation, from 0.
  using operation = std::size_t;

  history() = default;

  /// Also notes each beginning and end in the trace of `sim`.
  explicit history(cluster& sim) { log_->note = sim.notebook(); }

  history(const history&) = delete;
  history& operator=(const history&) = delete;
  ~history() = default;

  /// Records a call that has just been made, and gives it back. A `void` one has the output
  /// `Out{}`.
  template <class R>
  future<R> record(std::string_view key, In input, future<R> call) {
    call.observe([log = std::weak_ptr{log_}, number = begin(key, std::move(input))](auto& ended) {
      const auto alive = log.lock();
      if (!alive)
        return;
      if (const auto& failure = ended.failure())
        alive->end(number, std::nullopt, failure->outcome());
      else if constexpr (std::is_void_v<R>)
        alive->end(number, Out{}, {});
      else
        alive->end(number, Out(ended.stored()), {});
    });
    return call;
  }

  /// The same by hand. An operation that never ends has an unknown outcome.
  operation begin(std::string_view key, In input) { return log_->begin(key, std::move(input)); }
  void end(operation number, Out output) { log_->end(number, std::move(output), {}); }
  void fail(operation number, outcome effect) { log_->end(number, std::nullopt, effect); }

  std::size_t size() const {
    const std::scoped_lock lock{log_->mutex};
    return log_->rows.size();
  }

  /// Whether each key's operations could have happened one at a time, each between its beginning
  /// and its end, on a serializable state that starts as `initial`. `model(state, input)` changes
  /// the state and gives the output. An operation with an unknown outcome may happen at any later
  /// time, or never. The check also fails once a key has led into `budget` dead ends.
  template <class State, class Model>
  verdict check(const State& initial, Model model, std::size_t budget = 1'000'000) const {
    static_assert(
        std::is_invocable_r_v<Out, Model&, State&, const In&>,
        "partita: a model is a function `Out(State&, const In&)`, where State is the type "
        "of the initial state");
    const std::scoped_lock lock{log_->mutex};
    std::map<std::string_view, std::vector<const row*>> by_key;
    for (const auto& each : log_->rows)
      if (each.output || each.effect == outcome::unknown)
        by_key[each.key].push_back(&each);
    for (const auto& [key, rows] : by_key)
      if (auto why = check_key(rows, initial, model, budget))
        return {false, "the history of " + detail::excerpt(key) + *why};
    const auto answered = std::ranges::count_if(log_->rows, [](auto& r) { return !!r.output; });
    return {true,
            fmt::format("the history is linearizable, and {} of its {} operations have an output",
                        answered, log_->rows.size())};
  }

private:
  struct row {
    operation number;
    std::string key;
    In input;
    std::uint64_t begin;
    std::optional<std::uint64_t> end = {};
    std::optional<Out> output = {};
    outcome effect = outcome::unknown;

    std::string name() const { return fmt::format("#{} {}", number, detail::show(input)); }
    std::string text() const {
      return name() + " -> " + (output ? detail::show(*output) : std::string{to_string(effect)});
    }
  };

  struct log {
    operation begin(std::string_view key, In input) {
      const std::scoped_lock lock{mutex};
      rows.push_back({rows.size(), std::string{key}, std::move(input), ++clock});
      if (note)
        note(fmt::format("begins on {}: {}", detail::excerpt(key), rows.back().name()));
      return rows.back().number;
    }

    void end(operation number, std::optional<Out> output, outcome effect) {
      const std::scoped_lock lock{mutex};
      if (number >= rows.size() || rows[number].end)
        throw error{errc::invalid_argument, fmt::format("operation {} is not under way", number)};
      auto& ended = rows[number];
      ended.end = ++clock;
      ended.output = std::move(output);
      ended.effect = effect;
      if (note)
        note(fmt::format("ends on {}: {}", detail::excerpt(ended.key), ended.text()));
    }

    std::mutex mutex;
    std::deque<row> rows;
    std::uint64_t clock = 0;
    std::function<void(std::string)> note;
  };

  /// Gives equal objects equal numbers.
  class numbering {
  public:
    std::size_t of(const auto& object) {
      return numbers_
          .try_emplace(detail::to_bytes(object, detail::form::canonical), numbers_.size())
          .first->second;
    }

  private:
    std::unordered_map<std::string, std::size_t> numbers_;
  };

  /// What is wrong, if anything.
  template <class State>
  static std::optional<std::string> check_key(const std::vector<const row*>& rows,
                                              const State& initial, auto& model,
                                              std::size_t budget) {
    numbering likenesses;
    std::vector<detail::interval> intervals;
    intervals.reserve(rows.size());
    for (const auto* each : rows)
      intervals.push_back({each->begin,
                           each->output ? each->end.value_or(0) : detail::interval::unknown,
                           likenesses.of(std::pair{each->input, each->output})});

    numbering numbers;
    std::deque<State> states{initial};
    numbers.of(initial);
    const auto step = [&](std::size_t before, std::size_t index) -> std::optional<std::size_t> {
      State state = states[before];
      const Out output = model(state, rows[index]->input);
      if (const auto& seen = rows[index]->output; seen && !detail::same(output, *seen))
        return std::nullopt;
      const auto after = numbers.of(state);
      if (after == states.size())
        states.push_back(std::move(state));
      return after;
    };

    const auto found = detail::linearize(intervals, step, budget);
    if (found.said == detail::linearization::answer::found)
      return std::nullopt;
    if (found.said == detail::linearization::answer::out_of_budget)
      return " has too many orders to try; let fewer operations overlap, or raise the budget";
    return explain(rows, found, states[found.state], model);
  }

  static std::string explain(const std::vector<const row*>& rows,
                             const detail::linearization& found, auto state, auto& model) {
    constexpr std::size_t most_shown = 8;
    const auto& obstacle = *rows[found.obstacle];
    auto text = " is not linearizable: no order has a place for " + obstacle.text();
    if (!found.order.empty())
      text += "\nThe order that gets furthest ends with:";
    for (const auto index : std::span{found.order}.last(std::min(most_shown, found.order.size())))
      text += "\n  " + rows[index]->text();
    text += "\nThe state is then " + detail::show(state);
    return text + ", for which the model gives " + detail::show<Out>(model(state, obstacle.input));
  }

  std::shared_ptr<log> log_ = std::make_shared<log>();
};

} // namespace partita::harness
