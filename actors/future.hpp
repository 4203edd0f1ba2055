#pragma once

#include "partita/actors/futures/coroutines.hpp"
#include "partita/messages/result.hpp"

#include <functional>

namespace partita {
namespace harness {
template <class In, class Out>
class history;
} // namespace harness

namespace detail {

template <class T>
struct flattened {
  using type = T;
};
template <class T>
struct flattened<future<T>> {
  using type = T;
};

template <class F, class R>
concept takes_value = (std::is_void_v<R> && std::is_invocable_v<F&>) ||
                      (!std::is_void_v<R> && std::is_invocable_v<F&, R>);

/// Calls `f` with the value of `source`, or throws its failure.
template <class R>
auto pass_value(promised<R>& source, auto& f) {
  if constexpr (std::is_void_v<R>)
    return source.read(), f();
  else
    return f(source.read());
}

template <class R>
result<R> result_from(promised<R>& source) {
  if (const auto& failure = source.failure())
    return *failure;
  if constexpr (std::is_void_v<R>)
    return {};
  else
    return source.stored();
}

} // namespace detail

/// The result of a call that has been made. It always arrives, as a value or as an error.
///
/// Copies share the result. Dropping a future does not cancel its call. A coroutine may return one.
template <class R>
class future {
public:
  using promise_type = detail::coroutine_promise<R>;

  /// Empty, to be assigned to. Any other use throws `invalid_argument`.
  future() = default;
  explicit future(std::shared_ptr<detail::promised<R>> state) : state_(std::move(state)) {}

  future(const future& other) : state_(other.state_) {
    if (state_)
      state_->share();
  }
  future(future&&) noexcept = default;
  future& operator=(future other) noexcept {
    state_ = std::move(other.state_);
    return *this;
  }
  ~future() = default;

  bool ready() const { return state().check(); }

  /// Waits for the value, or throws the `partita::error`. Where blocking is forbidden it throws
  /// `blocking_call`, unless `ready()` has been true or a continuation has been given the result.
  R get() const& {
    state().wait();
    return state_->read();
  }
  R get() && { return state().is_shared() ? get() : std::exchange(state_, nullptr)->take(); }

  /// Runs `f` on a grid thread, and gives a future of what it returns. An `f` that takes the value
  /// is skipped after an error, which passes to that future; one that takes a `result<R>` gets
  /// both.
  template <class F>
  auto then(F f) const {
    static_assert(takes_result<F>() || detail::takes_value<F, R>,
                  "partita: then() takes a function of the call's value or of a partita::result");
    return chain([f = std::move(f)](detail::promised<R>& source) mutable {
      if constexpr (takes_result<F>())
        return f(detail::result_from(source));
      else
        return detail::pass_value(source, f);
    });
  }

  /// Runs one of the two on a grid thread. They return the same type.
  template <class F, class G>
  auto then(F on_value, G on_error) const {
    return chain(either(std::move(on_value), std::move(on_error)));
  }

  /// Runs one of the two inside the actor `self`, as if it had received a message. Call it from
  /// there. If the actor has quit by then, neither runs.
  template <class F, class G>
  void then(caf::scheduled_actor* self, F on_value, G on_error) const {
    const auto& source = shared_state();
    source->when_done(
        detail::inbox_for_one(self),
        [source, f = either(std::move(on_value), std::move(on_error))]() mutable { f(*source); });
  }

  /// Resumes the coroutine on a grid thread.
  auto operator co_await() const { return detail::awaiter<R>{shared_state(), nullptr}; }

  /// For `co_await`, which then resumes inside the actor `self`. Call it from there.
  auto on(caf::scheduled_actor* self) const { return detail::awaiter<R>{shared_state(), self}; }

private:
  template <class>
  friend class future;
  friend class processor_context;
  template <class, class>
  friend class harness::history;

  detail::promised<R>& state() const {
    if (!state_)
      throw error{errc::invalid_argument, "the future is empty: it has no call, or was moved from"};
    return *state_;
  }

  const std::shared_ptr<detail::promised<R>>& shared_state() const {
    state().share();
    return state_;
  }

  /// A value converts to a `result`, so only the spelling of the parameter tells them apart.
  template <class F>
  static constexpr bool takes_result() {
    if constexpr (std::is_void_v<R>)
      return !std::is_invocable_v<F&> && std::is_invocable_v<F&, result<void>>;
    else if constexpr (requires { typename detail::parameter<F, 0>; })
      return std::is_same_v<detail::parameter<F, 0>, result<R>>;
    else
      return false;
  }

  static auto either(auto on_value, auto on_error) {
    return [on_value = std::move(on_value),
            on_error = std::move(on_error)](detail::promised<R>& source) mutable {
      if (const auto& failure = source.failure())
        return on_error(*failure);
      return detail::pass_value(source, on_value);
    };
  }

  template <class Step>
  auto chain(Step step) const {
    using returned = std::invoke_result_t<Step&, detail::promised<R>&>;
    using next_type = detail::flattened<returned>::type;
    const auto& source = shared_state();
    auto next = std::make_shared<detail::promised<next_type>>();
    next->home = source->home;
    source->when_done(source->home, [source, next, step = std::move(step)]() mutable {
      if (detail::is_abandoning) [[unlikely]]
        return next->complete(error{errc::closed, "the cluster has ended", outcome::unknown});
      const auto& failure = source->failure();
      const auto so_far = failure ? failure->outcome() : outcome::unknown;
      if constexpr (std::is_same_v<returned, next_type>)
        fulfil(*next, so_far, [&] { return step(*source); });
      else
        follow(next, so_far, [&] { return step(*source); });
    });
    return future<next_type>{std::move(next)};
  }

  template <class T>
  static void fulfil(detail::promised<T>& target, outcome so_far, const auto& produce) {
    try {
      if constexpr (std::is_void_v<T>)
        produce();
      else
        target.value.emplace(produce());
    } catch (...) {
      return target.complete(detail::failure_of_continuation(so_far));
    }
    target.complete(std::nullopt);
  }

  template <class T>
  static void follow(const std::shared_ptr<detail::promised<T>>& target, outcome so_far,
                     const auto& produce) {
    try {
      const auto inner = produce().shared_state();
      inner->when_done(target->home, [inner, target, so_far] {
        fulfil(*target, so_far, [&] { return inner->read(); });
      });
    } catch (...) {
      target->complete(detail::failure_of_continuation(so_far));
    }
  }

  /// Gives `report` the ended call on the thread that ends it, and at that moment. It must not
  /// throw.
  void observe(auto report) const {
    const auto& source = shared_state();
    source->when_done(nullptr, [source, report = std::move(report)] { report(*source); });
  }

  /// Reports the failure of the call, or of any key of a bulk call.
  void on_outcome(std::function<void(std::optional<error>)> report) const {
    observe([report = std::move(report)](detail::promised<R>& ended) {
      if constexpr (requires { ended.stored().first_error(); }) {
        if (!ended.failure())
          return report(ended.stored().first_error());
      }
      report(ended.failure());
    });
  }

  std::shared_ptr<detail::promised<R>> state_;
};

} // namespace partita
