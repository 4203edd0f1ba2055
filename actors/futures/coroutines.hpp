#pragma once

// Awaiting a future, and returning one from a coroutine.

#include "partita/actors/futures/completion.hpp"

#include <coroutine>

namespace caf {
class scheduled_actor;
} // namespace caf

namespace partita {

template <class R>
class future;

namespace detail {

/// An executor for exactly one continuation, which runs inside `self`. Call it from there.
std::shared_ptr<executor> inbox_for_one(caf::scheduled_actor* self);

/// Whether a coroutine may go straight on with a result that is there. It may on a grid thread,
/// but not for ever, as other continuations wait.
bool may_resume_at_once() noexcept;

/// The exception being handled, which a user's continuation or coroutine threw. `so_far` is the
/// outcome of what came before.
error failure_of_continuation(outcome so_far);

/// A coroutine that starts at once, and frees itself when it ends.
///
/// The call that starts it may still be returning on another thread by then, and under GCC 16 that
/// call writes to the frame. So unless somebody waits for the future, which shows that the call has
/// returned, the frame goes with the future.
template <class R>
class coroutine_base {
public:
  coroutine_base() = default;
  coroutine_base(const coroutine_base&) = delete;
  coroutine_base& operator=(const coroutine_base&) = delete;

  /// The future ends after the coroutine's locals have.
  ~coroutine_base() {
    if (!has_ended_)
      failure_ =
          error{errc::closed, "the coroutine's actor or cluster has ended", outcome::unknown};
    if (state_)
      state_->complete(std::move(failure_));
  }

  future<R> get_return_object() { return future<R>{state_}; }
  std::suspend_never initial_suspend() noexcept { return {}; }
  auto final_suspend() noexcept {
    has_ended_ = true;
    return ending{{}, *this};
  }
  void unhandled_exception() { failure_ = failure_of_continuation(outcome::unknown); }

protected:
  struct state final : promised<R> {
    ~state() {
      if (frame)
        frame.destroy();
    }
    std::coroutine_handle<> frame;
  };

  std::shared_ptr<state> state_ = std::make_shared<state>();

private:
  struct ending : std::suspend_always {
    coroutine_base& owner;

    bool await_ready() const noexcept { return owner.state_->is_awaited(); }
    void await_suspend(std::coroutine_handle<> frame) const noexcept {
      const auto heir = std::move(owner.state_);
      heir->frame = frame;
      heir->complete(std::move(owner.failure_));
    }
  };

  std::optional<error> failure_;
  bool has_ended_ = false;
};

template <class R>
class coroutine_promise : public coroutine_base<R> {
public:
  void return_value(R value) { this->state_->value.emplace(std::move(value)); }
};

template <>
class coroutine_promise<void> : public coroutine_base<void> {
public:
  void return_void() noexcept {}
};

template <class R>
class awaiter {
public:
  /// With no `actor`, it resumes on a grid thread.
  awaiter(std::shared_ptr<promised<R>> source, caf::scheduled_actor* actor)
      : source_(std::move(source)), actor_(actor) {}

  bool await_ready() const noexcept {
    return actor_ == nullptr && source_->is_done() && (!source_->home || may_resume_at_once());
  }

  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> waiting) const {
    // If it is never resumed, a frame that nobody else owns is freed.
    const auto abandon = [](void* frame) {
      if constexpr (is_a<Promise, coroutine_promise>)
        std::coroutine_handle<>::from_address(frame).destroy();
    };
    std::unique_ptr<void, decltype(abandon)> frame{waiting.address(), abandon};
    const auto source = source_; // the coroutine, and this with it, may end before the call returns
    source->when_done(actor_ != nullptr ? inbox_for_one(actor_) : source->home,
                      [frame = std::move(frame)]() mutable {
                        if (!is_abandoning)
                          std::coroutine_handle<>::from_address(frame.release()).resume();
                      });
  }

  R await_resume() const { return source_->read(); }

private:
  std::shared_ptr<promised<R>> source_;
  caf::scheduled_actor* actor_;
};

} // namespace detail
} // namespace partita
