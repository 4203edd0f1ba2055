#pragma once

#include "partita/actors/runtime/caf.hpp"

#include <condition_variable>
#include <mutex>
#include <optional>

namespace partita::detail {

/// Counts a member's living actors, so that it can wait for them when it stops.
class census {
public:
  void enter();
  void leave();
  std::size_t size() const;
  void wait_until_empty();

private:
  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  std::size_t count_ = 0;
};

/// Tells an actor of the grid to finish.
struct stop_order {};

/// Tells the grid's actors from the users'.
inline constexpr const char* grid_actor_name = "partita";

/// An actor that is a shell around a `State`. The state ends with the actor, not with its handles.
template <class State>
class grid_actor : public caf::event_based_actor {
public:
  const char* name() const final { return grid_actor_name; }

  void on_exit() override {
    state_.reset();
    census_.leave();
  }

protected:
  template <class... Args>
  grid_actor(caf::actor_config& setup, census& living, Args&&... args)
      : event_based_actor(setup),
        census_(living),
        state_(std::in_place, std::forward<Args>(args)...) {
    census_.enter();
  }

  State& state() noexcept { return *state_; } // NOLINT(bugprone-unchecked-optional-access)

private:
  census& census_;
  std::optional<State> state_;
};

} // namespace partita::detail
