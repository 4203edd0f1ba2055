#pragma once

#include "partita/cluster/jobs/task.hpp"

namespace partita::detail {

/// One member's part in jobs: it runs their suppliers, and sees each task through to its end. It
/// has one run of a job at a time.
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
  void on(member_id from, const wire::steer_job& order);
  void on(const task_report& report);

  void follow(map_version map);
  /// Messages to or from that node may have been lost.
  void on_link_down(member_id peer);

  /// Tells the coordinators the counts that have changed.
  void report_progress();

  /// Aborts every job, when the member stops.
  void stop();

  bool is_idle() const noexcept { return jobs_.empty(); }

private:
  struct running {
    member_id coordinator{};
    std::shared_ptr<const run_layout> layout;
    std::shared_ptr<detail::commons> commons;
    /// The nodes that it cannot do without.
    std::set<member_id> needs = {};
    std::vector<opened<supplier_step, supplier_context>> suppliers = {};
    /// Those that have not closed.
    std::map<task_id, task_handle> tasks = {};
    std::size_t initializing = 0;
    /// Those in a stream that have not closed, and its sources that have not ended.
    std::set<task_id> streaming = {};
    std::set<task_id> sources = {};
    /// The latest snapshot, and the tasks that have not saved their part of it.
    wire::job_saved saved = {};
    std::set<task_id> unsaved = {};
    wire::job_progress reported = {};
    std::optional<error> failure = {};
  };

  struct order {
    member_id from;
    wire::deploy_job deployment;
  };

  running* find(wire::run_id run);
  /// Those that have their cluster map, and no earlier run in their way.
  void deploy_what_is_due();
  void deploy(const order& due);
  void supply(const job_host& host, running& job, const share& own, const wire::parcel& supplier,
              std::map<task_id, task_plan>& plans) const;
  static void note_stream(running& job, const task_id& id);
  /// A task's barrier may come before the coordinator's order.
  void expect_snapshot(running& job, std::uint64_t snapshot) const;
  void note_saved(running& job, const task_id& id) const;
  void decline(const order& refused) const;
  std::optional<error> loss_in(const running& job) const;
  static void abort(running& job, const error& why);
  void close_if_done(job_id id);

  job_site site_;
  task_spawner spawn_;
  map_version map_;
  std::map<job_id, running> jobs_;
  std::map<job_id, order> waiting_;
};

} // namespace partita::detail
