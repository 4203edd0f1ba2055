#pragma once

// The ways in which a program can keep a map busy. Each runs until a time, and counts its calls.

#include "traffic.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <partita/partita.hpp>

#include <cmath>
#include <deque>
#include <future>
#include <random>

namespace partita::apps {

/// One of a map's operations, on the entry with a number.
template <class R>
struct operation {
  using answer = std::conditional_t<std::is_void_v<R>, std::monostate, R>;

  void accept(std::size_t number, const answer& given = {}) const {
    require(!is_right || is_right(number, given), "a call gave a wrong answer");
  }
  void accept_from(std::size_t number, const auto& source) const {
    if constexpr (std::is_void_v<R>)
      source();
    else
      accept(number, source());
  }

  std::function<R(std::size_t)> call;
  std::function<future<R>(std::size_t)> submit;
  std::function<bool(std::size_t, const answer&)> is_right;
};

/// Picks entries at random, and says when to stop.
class picker {
public:
  picker(const traffic& how, clock::time_point until)
      : entries_(how.number("entries")),
        skew_(how.number("skewed") != 0 ? std::log(entries_ + 1) / 0x1p32 : 0),
        calls_per_look_(how.number("callers") > 64 ? 64 : 1),
        until_(until) {}

  /// When skewed, an entry's chance falls as one over its number.
  std::size_t next() {
    ++calls_;
    const auto roll = dice_.roll() >> 32U;
    return skew_ == 0 ? (roll * entries_) >> 32U
                      : static_cast<std::size_t>(std::expm1(skew_ * static_cast<double>(roll)));
  }

  bool has_more() {
    if ((calls_ & (calls_per_look_ - 1)) == 0)
      is_over_ = clock::now() >= until_;
    return !is_over_;
  }

  std::size_t calls() const noexcept { return calls_; }

private:
  std::size_t entries_;
  double skew_;
  std::size_t calls_per_look_;
  clock::time_point until_;
  detail::dice dice_{std::random_device{}()};
  std::size_t calls_ = 0;
  bool is_over_ = false;
};

template <class R>
tally call_from_threads(const operation<R>& op, const traffic& how, clock::time_point until) {
  const auto loop = [&] {
    std::deque<std::chrono::nanoseconds> times;
    picker entries{how, until};
    for (auto last = clock::now(); last < until || times.empty();) {
      const auto number = entries.next();
      op.accept_from(number, [&] { return op.call(number); });
      const auto now = clock::now();
      times.push_back(now - std::exchange(last, now));
    }
    return times;
  };
  std::vector<std::future<decltype(loop())>> threads(how.number("callers"));
  std::ranges::generate(threads, [&] { return std::async(std::launch::async, loop); });
  for (const auto& thread : threads)
    thread.wait();
  tally made;
  for (auto& thread : threads)
    std::ranges::copy(thread.get(), std::back_inserter(made.times));
  made.calls = made.times.size();
  return made;
}

template <class R>
tally call_with_futures(const operation<R>& op, const traffic& how, clock::time_point until) {
  picker entries{how, until};
  clock::duration longest_wait{};
  const auto submit = [&] {
    const auto number = entries.next();
    return std::pair{number, op.submit(number)};
  };
  const auto take = [&](auto& oldest) {
    const auto start = oldest.second.ready() ? std::nullopt : std::optional{clock::now()};
    op.accept_from(oldest.first, [&] { return std::move(oldest.second).get(); });
    if (start)
      longest_wait = std::max(longest_wait, clock::now() - *start);
  };
  std::vector<decltype(submit())> ring(how.number("callers"));
  std::ranges::generate(ring, submit);
  while (entries.has_more()) {
    for (auto& oldest : ring) {
      take(oldest);
      oldest = submit();
    }
  }
  std::ranges::for_each(ring, take);
  return {.calls = entries.calls(), .longest_wait = longest_wait};
}

template <class R>
future<std::size_t> call_in_a_loop(const operation<R>* op, picker entries) {
  while (entries.has_more()) {
    const auto number = entries.next();
    if constexpr (std::is_void_v<R>)
      co_await op->submit(number);
    else
      op->accept(number, co_await op->submit(number));
  }
  co_return entries.calls();
}

template <class R>
tally call_from_coroutines(const operation<R>& op, const traffic& how, clock::time_point until) {
  std::vector<future<std::size_t>> loops(how.number("callers"));
  std::ranges::generate(loops, [&] { return call_in_a_loop(&op, picker{how, until}); });
  std::size_t calls = 0;
  for (const auto& loop : loops)
    calls += loop.get();
  return {calls};
}

/// Keeps its calls in flight with `then(self, ...)`.
template <class R>
class calling_actor final : public caf::event_based_actor {
public:
  calling_actor(caf::actor_config& setup, const operation<R>* op, const traffic* how,
                clock::time_point until, std::promise<std::size_t>* done)
      : event_based_actor(setup),
        op_(*op),
        entries_(*how, until),
        open_(how->number("callers")),
        done_(*done) {}

  caf::behavior make_behavior() override {
    for (auto left = open_; left != 0; --left)
      call();
    return {};
  }

private:
  void call() {
    const auto number = entries_.next();
    op_.submit(number).then(
        this,
        [this, number](const auto&... answer) {
          op_.accept(number, answer...);
          if (entries_.has_more())
            call();
          else if (--open_ == 0)
            done_.set_value(entries_.calls());
        },
        [this](const error& failure) {
          done_.set_exception(std::make_exception_ptr(failure));
          quit();
        });
  }

  const operation<R>& op_;
  picker entries_;
  std::size_t open_;
  std::promise<std::size_t>& done_;
};

template <class R>
tally call_from_an_actor(const operation<R>& op, const traffic& how, clock::time_point until,
                         caf::actor_system& system) {
  std::promise<std::size_t> done;
  auto calls = done.get_future();
  system.spawn<calling_actor<R>>(&op, &how, until, &done);
  system.await_all_actors_done();
  done = {}; // which breaks it, if a wrong answer has ended the actor
  return {calls.get()};
}

/// Takes one round.
using driver = std::function<tally(const node&, const traffic&, clock::time_point until)>;

template <class R>
driver drive(operation<R> op) {
  return [op = std::move(op)](const node& from, const traffic& how, clock::time_point until) {
    if (how["way"] == "threads")
      return call_from_threads(op, how, until);
    if (how["way"] == "futures")
      return call_with_futures(op, how, until);
    if (how["way"] == "coroutines")
      return call_from_coroutines(op, how, until);
    return call_from_an_actor(op, how, until, from.system());
  };
}

} // namespace partita::apps
