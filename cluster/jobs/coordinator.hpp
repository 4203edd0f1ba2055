#pragma once

#include "partita/cluster/jobs/job_run.hpp"

namespace partita::detail {

/// Sees every job through while its member is the oldest. It asks the job's record which run is
/// next, runs that, and tells the record how it ended, until the job is over. So it holds nothing
/// that the next coordinator could miss.
class job_coordinator {
public:
  job_coordinator(job_site site, job_ledger& ledger, std::size_t default_parallelism,
                  std::uint64_t seed)
      : site_(std::move(site)),
        ledger_(ledger),
        default_parallelism_(default_parallelism),
        dice_(seed) {}

  void on(member_id from, const wire::watch_job& watch);
  void on(member_id from, const wire::job_deployed& deployed);
  void on(member_id from, const wire::job_progress& progress);
  void on(member_id from, const wire::job_saved& saved);
  void on(member_id from, const wire::job_closed& closed);

  void follow(map_version map);
  void on_link_up(member_id peer);
  void on_link_down(member_id peer);

  /// Gives up every job, when the member stops or another takes over.
  void stop();

private:
  struct tended {
    std::set<member_id> watchers;
    /// The call to the ledger whose answer it acts on.
    std::uint64_t question = 0;
    /// A run that waits for the links to its nodes, or that is under way, or neither.
    std::optional<job_record> due;
    std::unique_ptr<job_run> run;
    bool is_suspended = false;
    /// Whether the watchers know that it has started, and of how many suspensions.
    std::pair<bool, std::uint64_t> told = {};
    bool is_counting = false;
    bool has_new_counts = false;
  };

  bool is_in_office() const noexcept { return map_ && map_->coordinator() == site_.self.id; }
  tended& tend(job_id id);
  void look_for_jobs();
  void advance(job_id id, run_end end);
  void on_record(job_id id, result<job_record> record);
  /// Writes the counts, and so learns whether the job has been cancelled, suspended or resumed.
  void refresh(job_id id);
  void start_run(tended& job, const job_record& record);
  void set_timer(wire::run_id run, std::chrono::nanoseconds interval);
  void record_snapshot(wire::run_id run, const snapshot_taken& taken);
  /// Follows the latest record of a stream: tells its watchers the news, and winds its run down.
  void heed(tended& job, const job_record& record) const;
  void tell_watchers(const tended& job, const wire::job_news& news) const;
  void conclude(job_id id, const wire::job_news& news);
  void remember(const job_record& ended);
  bool is_linked_for(const job_record& record) const;
  /// Starts the run that is due, or ends the one that is over.
  void proceed(job_id id);
  void proceed_all();
  job_run* find(wire::run_id run);

  job_site site_;
  job_ledger& ledger_;
  std::size_t default_parallelism_;
  dice dice_;
  map_version map_;
  std::set<member_id> links_;
  std::map<job_id, tended> jobs_;
  /// From nodes that have a later cluster map.
  std::vector<std::pair<member_id, wire::watch_job>> early_;
  /// The jobs that are over, by when they ended.
  std::set<std::pair<timestamp, job_id>> history_;
  std::uint64_t questions_ = 0;
  bool may_have_missed_jobs_ = false;
};

} // namespace partita::detail
