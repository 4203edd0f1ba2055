#pragma once

#include "partita/actors/runtime/grid_actor.hpp"
#include "partita/cluster/jobs/job_member.hpp"

#include <shared_mutex>

namespace partita::detail {

/// The actors of a member's tasks. Any thread may call.
class task_actors {
public:
  /// The actor sends `member` its `task_report`s.
  job_member::task_handle spawn(caf::actor_system& system, census& living, const job_site& site,
                                task_plan plan, const caf::actor& member);
  void forget(const task_id& id);

  /// Drops the event if the task has closed.
  void tell(const task_id& id, task_event event) const;

  /// Of all the tasks.
  std::size_t processors() const;

private:
  struct entry {
    caf::actor actor;
    std::size_t processors = 0;
  };

  mutable std::shared_mutex mutex_;
  std::map<task_id, entry> tasks_;
};

} // namespace partita::detail
