#pragma once

#include "partita/cluster/jobs/task.hpp"

#include <map>

namespace partita::detail {

/// One member's part in jobs: it runs their suppliers, and sees each processor through to its end.
class job_member {
public:
  /// Brings events to one task.
  using task_handle = std::function<void(task_event)>;
  /// Gives a task an actor, whose reports come back through `on`.
  using task_spawner = std::function<task_handle(task_plan)>;

  job_member(job_site site, task_spawner spawn)
      : site_(std::move(site)), spawn_(std::move(spawn)) {}

  void on(member_id from, const wire::deploy_job& deployment);
  void on(member_id from, const wire::start_job& start);
  void on(member_id from, const wire::abort_job& abort);
  void on(member_id from, const wire::output_taken& taken);
  void on(const task_report& report);
  void on_lost(member_id who, const error& why);

  /// Aborts every job, when the member stops.
  void stop();

  bool is_idle() const noexcept { return jobs_.empty(); }

private:
  struct running {
    member_id coordinator{};
    member_id submitter{};
    std::vector<opened<supplier_step, supplier_context>> suppliers;
    /// Those that have not closed.
    std::map<task_id, task_handle> tasks;
    std::size_t initializing = 0;
    bool is_aborted = false;
    std::optional<error> failure;
  };

  void supply(const job_host& host, job_id id, running& job, const wire::assignment& share,
              std::vector<task_plan>& plans);
  static void abort(running& job);
  void close_if_done(job_id id);

  job_site site_;
  task_spawner spawn_;
  std::map<job_id, running> jobs_;
};

} // namespace partita::detail
