#pragma once

#include "partita/actors/runtime/grid_actor.hpp"

#include <deque>

namespace partita::detail {

/// Actors with threads of their own, for work that may take long. Each is spawned when all before
/// it are busy. Any thread may call.
class offload_pool {
public:
  /// Neither may throw.
  struct task {
    std::function<void()> work;
    /// Brings its outcome home, which may give the same worker its next task.
    std::function<void()> then;
  };

  offload_pool(caf::actor_system& system, census& living, std::size_t most_threads)
      : system_(system), living_(living), most_threads_(most_threads) {}

  /// The partitions bound how many there are.
  void post(task what);

  /// Drops what has not begun, and has the actors quit.
  void stop();

private:
  class worker;

  /// Empty if there is none, and the worker is then idle.
  std::optional<task> next_for(worker& asker, bool was_roused);
  /// Requires the lock.
  void rouse();

  caf::actor_system& system_;
  census& living_;
  const std::size_t most_threads_;
  std::mutex mutex_;
  std::deque<task> queued_;
  std::vector<caf::actor> all_;
  std::vector<caf::actor> idle_;
  /// Whether a worker has been told to begin, and has not yet.
  bool is_rousing_ = false;
  bool is_stopped_ = false;
};

} // namespace partita::detail
