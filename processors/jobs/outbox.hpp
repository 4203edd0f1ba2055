#pragma once

#include "partita/processors/jobs/items.hpp"

namespace partita {
namespace detail {

/// What the processors of one task share during a turn.
struct turn_state {
  /// The items that may still be pushed, into any outbox of the task.
  std::int64_t budget = 0;
  /// The vertex that threw first.
  std::optional<std::uint32_t> culprit;
  /// The event time of the item at hand, and whether those that are fed come with one.
  timestamp time = {};
  bool is_input_timed = false;

  void end() noexcept { budget = 0; }
};

/// An outbox of any type.
class any_outbox {
public:
  explicit any_outbox(turn_state& turn) noexcept : turn_(turn) {}
  any_outbox(const any_outbox&) = delete;
  any_outbox& operator=(const any_outbox&) = delete;
  virtual ~any_outbox() = default;

  /// Whether a processor that can stop and go on later should end its turn. It may push on.
  bool full() const noexcept { return turn_.budget <= 0; }

  std::uint64_t pushed() const noexcept { return pushed_; }

  /// For the input of a processor: takes serialized items until it is full, and gives the rest.
  virtual std::string_view feed(std::string_view /*items*/) {
    throw error{errc::invalid_argument, "it takes items only from a fused edge"};
  }

protected:
  void count() noexcept {
    --turn_.budget;
    ++pushed_;
  }
  turn_state& turn() const noexcept { return turn_; }

private:
  turn_state& turn_;
  std::uint64_t pushed_ = 0;
};

/// `U` becomes a `T` with nothing lost.
template <class U, class T>
concept fits = std::is_same_v<owned_item<U>, owned_item<T>> ||
               (std::is_convertible_v<U, T> && requires(U item) { T{std::forward<U>(item)}; });

} // namespace detail

/// Takes the items that a job's processor emits, for each of its edges. It refuses none.
template <class T>
class outbox : public detail::any_outbox {
public:
  using value_type = T;
  using any_outbox::any_outbox;

  /// A view need only last until this returns.
  void push(T&& item) {
    count();
    take(std::move(item));
  }
  void push(const T& item) { push(T(item)); }

  /// With that event time. Otherwise an item has that of the one being processed.
  void push_at(timestamp time, T item) {
    const auto before = std::exchange(turn().time, time);
    push(std::move(item));
    turn().time = before;
  }

  template <class U>
  void operator()(U&& item) {
    static_assert(detail::fits<U, T>, "partita: this is not the type of item that is emitted here; "
                                      "name that, as in flat_map<T>(f)");
    if constexpr (detail::fits<U, T>)
      push(static_cast<T>(std::forward<U>(item)));
  }

protected:
  virtual void take(T&& item) = 0;
};

namespace detail {

/// Throws if it takes other items.
template <class T>
outbox<T>& outbox_of(any_outbox& any) {
  auto* typed = dynamic_cast<outbox<T>*>(&any);
  if (typed == nullptr)
    throw error{errc::invalid_argument, "one of its edges takes another type than it emits"};
  return *typed;
}

/// Gives each item to any number of outboxes.
template <class T>
class fork final : public outbox<T> {
public:
  fork(turn_state& turn, std::span<any_outbox* const> targets)
      : outbox<T>(turn), targets_(targets.begin(), targets.end()) {
    if (targets.size() > 1 && !std::is_copy_constructible_v<T>)
      throw error{errc::invalid_argument, "its items go several ways, and cannot be copied"};
    for (auto* each : targets)
      static_cast<void>(outbox_of<T>(*each));
  }

private:
  void take(T&& item) override {
    if constexpr (std::is_copy_constructible_v<T>) {
      for (std::size_t i = 1; i < targets_.size(); ++i)
        target(i).push(item);
    }
    if (!targets_.empty())
      target(0).push(std::move(item));
  }

  outbox<T>& target(std::size_t number) const { return static_cast<outbox<T>&>(*targets_[number]); }

  std::vector<any_outbox*> targets_;
};

} // namespace detail
} // namespace partita
