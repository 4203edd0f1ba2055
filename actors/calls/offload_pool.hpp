#pragma once

#include "partita/actors/runtime/grid_actor.hpp"

#include <deque>

namespace partita::detail {

/// Actors with threads of their own, for work that may take long. Each is spawned when all before
/// it are busy. Any thread may call.
class offload_pool {
public:
  offload_pool(caf::actor_system& system, census& living, std::size_t most_threads)
      : system_(system), living_(living), most_threads_(most_threads) {}

  /// `work` must not throw. The partitions bound how much there is.
  void post(std::function<void()> work);

  /// Drops what has not begun, and has the actors quit.
  void stop();

private:
  class worker;

  /// Empty if there is none, and the worker is then idle.
  std::function<void()> next_for(const caf::actor& asker);

  caf::actor_system& system_;
  census& living_;
  const std::size_t most_threads_;
  std::mutex mutex_;
  std::deque<std::function<void()>> queued_;
  std::vector<caf::actor> all_;
  std::vector<caf::actor> idle_;
  bool is_stopped_ = false;
};

} // namespace partita::detail
