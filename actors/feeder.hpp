#pragma once

#include "partita/actors/calls/map_core.hpp"
#include "partita/actors/future.hpp"
#include "partita/processors/connectors/replayable.hpp"

namespace partita {
namespace detail {

/// What lies between a feeder and its source, as far as it needs no types. Any thread may call.
class hopper_core {
public:
  explicit hopper_core(const processor_context& context);

  /// With a failure, or else in good order. Only the first counts.
  void end(std::optional<error> failure);
  /// The run is over.
  void close();

  caf::actor_system& system;

protected:
  /// Has `keep` add an item under the lock, unless it is refused.
  future<void> add(const std::function<void()>& keep);
  /// Has `take` remove all items under the lock. True if no more will come. Throws the failure.
  bool remove(const std::function<void()>& take);

private:
  const std::shared_ptr<executor> home_;
  std::mutex mutex_;
  std::size_t size_ = 0;
  std::vector<std::shared_ptr<promised<void>>> waiting_;
  bool has_ended_ = false;
  std::optional<error> failure_;
};

template <class T, class Position>
class hopper : public hopper_core {
public:
  using hopper_core::hopper_core;

  future<void> push(T&& item, Position&& after) {
    return add([&] { items_.emplace_back(std::move(item), std::move(after)); });
  }

  bool fill(Position& position, outbox<T>& out) {
    const bool is_last = taken_.empty() && remove([this] { taken_.swap(items_); });
    for (; !taken_.empty() && !out.full(); taken_.pop_front()) {
      out.push(std::move(taken_.front().first));
      position = std::move(taken_.front().second);
    }
    return is_last && taken_.empty();
  }

private:
  std::deque<std::pair<T, Position>> items_;
  /// Only the source's thread uses these.
  std::deque<std::pair<T, Position>> taken_;
};

} // namespace detail

/// The way into one input of a `sources::fed`, for one run. Any thread may use it, and it can be
/// copied. If the last copy goes before `end`, the job fails.
template <class T, class Position>
class feeder {
public:
  /// Use `sources::fed`.
  feeder(const std::shared_ptr<detail::hopper<T, Position>>& into, std::size_t input, Position from)
      : into_(into.get(),
              [into](auto* /*same*/) {
                into->end(error{errc::job_failed, "its feeder was dropped before its end"});
              }),
        input_(input),
        from_(std::move(from)) {}

  std::size_t input() const noexcept { return input_; }
  /// Where to go on: at first a default `Position`, and after a restart one that was pushed.
  const Position& from() const noexcept { return from_; }
  /// That of the member which reads the input in this run.
  caf::actor_system& system() const noexcept { return into_->system; }

  /// Takes an item, and the position just past it. Push the next when the future has ended, which
  /// is once there is room. It fails with `closed` when the run is over.
  future<void> push(T item, Position after) const {
    return into_->push(std::move(item), std::move(after));
  }

  /// The input has no more.
  void end() const { into_->end(std::nullopt); }
  /// Fails the job.
  void fail(std::string why) const { into_->end(error{errc::job_failed, std::move(why)}); }

private:
  std::shared_ptr<detail::hopper<T, Position>> into_;
  std::size_t input_;
  Position from_;
};

namespace detail {

struct hopper_closer {
  void operator()(hopper_core* spent) const { spent->close(); }
};

/// What a source holds of a hopper.
template <class T, class Position>
struct open_hopper {
  std::shared_ptr<hopper<T, Position>> whole;
  std::unique_ptr<hopper_core, hopper_closer> closer{whole.get()};
};

template <class T, class Position, class Start>
struct start_feeding {
  Start start;

  open_hopper<T, Position> operator()(const processor_context& context, std::size_t input,
                                      const Position& from) {
    open_hopper<T, Position> made{std::make_shared<hopper<T, Position>>(context)};
    start(feeder<T, Position>{made.whole, input, from});
    return made;
  }
  void serialize(auto& ar, unsigned) { ar & start; }
};

template <class T, class Position>
struct empty_hopper {
  bool operator()(open_hopper<T, Position>& state, Position& position, outbox<T>& out) const {
    return state.whole->fill(position, out);
  }
};

} // namespace detail

namespace sources {

/// A replayable stream that you push items into. For each input in each run, `start(feeder)` spawns
/// what feeds it, such as an actor.
template <class T, class Position = std::uint64_t, class Start>
source<T> fed(std::string name, Start start, replayable_options options = {}) {
  static_assert(
      std::is_invocable_v<Start&, feeder<T, Position>>,
      "partita: sources::fed<T, Position> takes a function of a partita::feeder<T, Position>");
  return replayable(std::move(name), detail::start_feeding<T, Position, Start>{std::move(start)},
                    detail::empty_hopper<T, Position>{}, options);
}

} // namespace sources
} // namespace partita
