#pragma once

#include "partita/cluster/jobs/opened.hpp"

#include <map>
#include <set>

namespace partita::detail {

/// Runs each job's meta-suppliers, deploys their suppliers, starts the job once every member has
/// initialized its processors, and tells the submitter once every member has closed them.
class job_coordinator {
public:
  /// `table` gives the one of the moment.
  job_coordinator(job_site site, std::function<partition_table()> table,
                  std::size_t default_parallelism, std::uint64_t seed)
      : site_(std::move(site)),
        table_(std::move(table)),
        default_parallelism_(default_parallelism),
        dice_(seed) {}

  void on(member_id from, const wire::submit_job& submitted);
  void on(member_id from, const wire::job_deployed& deployed);
  void on(member_id from, const wire::job_closed& closed);
  void on_lost(member_id who, const error& why);

  /// Closes what is still open, when the member stops.
  void stop();

private:
  using deployments = std::map<member_id, wire::deploy_job>;

  struct running {
    member_id submitter{};
    std::vector<opened<meta_step, meta_context>> metas;
    std::set<member_id> deploying;
    /// The members that have not closed.
    std::set<member_id> busy;
    std::optional<error> failure;
  };

  void plan(const job_host& host, running& job, std::uint32_t index, const wire::vertex& vertex,
            deployments& plans);
  static void check(const deployments& plans, const partition_table& table);
  void fail(job_id id, running& job, error why) const;
  void finish_if_closed(job_id id);

  job_site site_;
  std::function<partition_table()> table_;
  std::size_t default_parallelism_;
  dice dice_;
  std::map<job_id, running> jobs_;
};

} // namespace partita::detail
