#include "callers.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include <future>
#include <random>

namespace partita::apps {
namespace {

constexpr std::size_t in_flight = 256;

/// Picks keys at random, and says when to stop. It reads the clock once in a while.
class key_source {
public:
  key_source(const target& on, clock::time_point until) : keys_(on.keys), until_(until) {}

  const std::string& next() {
    ++calls_;
    return keys_[((dice_.roll() >> 32U) * keys_.size()) >> 32U];
  }

  bool has_more() {
    if (calls_ % 64 == 0)
      is_over_ = clock::now() >= until_;
    return !is_over_;
  }

  std::size_t calls() const noexcept { return calls_; }

private:
  const std::vector<std::string>& keys_;
  clock::time_point until_;
  detail::dice dice_{std::random_device{}()};
  std::size_t calls_ = 0;
  bool is_over_ = false;
};

future<std::size_t> call_in_a_loop(const target* on, clock::time_point until) {
  key_source keys{*on, until};
  while (keys.has_more())
    co_await on->cities.submit_to_key(keys.next(), grow{1});
  co_return keys.calls();
}

class calling_actor final : public caf::event_based_actor {
public:
  calling_actor(caf::actor_config& setup, const target* on, int window, clock::time_point until,
                std::promise<std::size_t>* done)
      : event_based_actor(setup), on_(*on), keys_(*on, until), open_(window), done_(*done) {}

  caf::behavior make_behavior() override {
    for (int i = open_; i != 0; --i)
      call();
    return {};
  }

private:
  void call() {
    on_.cities.submit_to_key(keys_.next(), grow{1})
        .then(
            this,
            [this](std::int64_t) {
              if (keys_.has_more())
                call();
              else if (--open_ == 0)
                done_.set_value(keys_.calls());
            },
            [this](const error& failure) {
              done_.set_exception(std::make_exception_ptr(failure));
              quit();
            });
  }

  const target& on_;
  key_source keys_;
  int open_;
  std::promise<std::size_t>& done_;
};

} // namespace

std::vector<std::chrono::nanoseconds> call_from_two_threads(const target& on, bool writes,
                                                            clock::time_point until) {
  const auto loop = [&] {
    std::deque<std::chrono::nanoseconds> times;
    key_source keys{on, until};
    for (auto last = clock::now(); last < until;) {
      const auto& key = keys.next();
      if (writes)
        on.cities.execute_on_key(key, grow{1});
      else if (on.cities.get(key).value_or(city{}).name != key)
        throw std::runtime_error{"get gave the wrong city for " + key};
      const auto now = clock::now();
      times.push_back(now - std::exchange(last, now));
    }
    return times;
  };
  std::array threads{std::async(std::launch::async, loop), std::async(std::launch::async, loop)};
  std::vector<std::chrono::nanoseconds> all;
  for (auto& thread : threads)
    std::ranges::copy(thread.get(), std::back_inserter(all));
  return all;
}

std::size_t call_with_futures(const target& on, clock::time_point until,
                              clock::duration* longest_wait, submitter submit) {
  key_source keys{on, until};
  std::vector<future<std::int64_t>> ring;
  while (ring.size() < in_flight)
    ring.push_back(submit(on, keys.next()));
  while (keys.has_more()) {
    auto& oldest = ring[keys.calls() % in_flight];
    if (longest_wait != nullptr && !oldest.ready()) {
      const auto start = clock::now();
      oldest.get();
      *longest_wait = std::max(*longest_wait, clock::now() - start);
    }
    oldest.get();
    oldest = submit(on, keys.next());
  }
  for (const auto& last : ring)
    last.get();
  return keys.calls();
}

std::size_t call_from_coroutines(const target& on, clock::time_point until) {
  std::vector<future<std::size_t>> loops;
  while (loops.size() < in_flight)
    loops.push_back(call_in_a_loop(&on, until));
  std::size_t calls = 0;
  for (const auto& loop : loops)
    calls += loop.get();
  return calls;
}

std::size_t call_from_actors(const target& on, int actors, int window, clock::time_point until) {
  std::vector<std::promise<std::size_t>> counts(static_cast<std::size_t>(actors));
  for (auto& count : counts)
    on.node.system().spawn<calling_actor>(&on, window, until, &count);
  on.node.system().await_all_actors_done();
  std::size_t calls = 0;
  for (auto& count : counts)
    calls += count.get_future().get();
  return calls;
}

} // namespace partita::apps
