#pragma once

#include "partita/actors/runtime/grid_actor.hpp"
#include "partita/actors/runtime/surroundings.hpp"

#include <deque>

namespace partita::detail {

class partition_actor;

/// The partitions that have only slices of bulk calls or of moves to do. One actor for each core
/// runs them in turn, so that a call to one key does not wait behind all of them in the scheduler's
/// queue. Any thread may call.
class backlog {
public:
  /// `links` may be null.
  backlog(caf::actor_system& system, census& living, std::size_t cores, timekeeper& time,
          transport* links);

  /// Requires that its turn has been taken.
  void add(partition_actor& deferred);

  /// Hands what is left, and what is still to come, to the scheduler.
  void stop();

private:
  class runner;

  /// False once there is nothing to do, and the runner is then idle.
  bool run_next(caf::scheduled_actor& asker);

  timekeeper& time_;
  transport* links_;
  std::mutex mutex_;
  std::deque<partition_actor*> waiting_;
  std::vector<caf::actor> all_;
  std::vector<caf::actor> idle_;
};

} // namespace partita::detail
