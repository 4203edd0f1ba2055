#pragma once

#include "partita/cluster/jobs/opened.hpp"
#include "partita/cluster/jobs/snapshot_rounds.hpp"

namespace partita::detail {

/// One run, on its coordinator. It runs the meta-suppliers, deploys their suppliers, starts the run
/// once every member has initialized its processors, and is over once every member has closed them.
class job_run {
public:
  /// Deploys the job's graph, or its settlers if it is not at work.
  job_run(const job_site& site, const job_record& record, map_version map,
          std::size_t default_parallelism, dice& chance);

  wire::run_id id() const noexcept { return id_; }

  void on(member_id from, const wire::job_deployed& deployed);
  void on(member_id from, const wire::job_progress& progress);
  void on(member_id from, const wire::job_closed& closed);
  void on(member_id from, const wire::job_saved& saved);

  /// Null unless it runs a stream.
  snapshot_rounds* snapshots() noexcept { return snapshots_ ? &*snapshots_ : nullptr; }
  /// Tells the members what the snapshots call for, and gives one that the record is to take.
  std::optional<snapshot_taken> steer();

  /// Fails if it needs that node, and waits for it no more.
  void on_lost(member_id who);
  void follow(const cluster_map& map);
  void fail(error why);

  /// The sums over the members.
  std::vector<wire::tally> counts() const;

  bool is_over() const noexcept { return busy_.empty(); }
  /// Closes the meta-suppliers.
  run_end close();

private:
  /// For each vertex, the supplier of each member.
  using supplier_table = std::vector<std::vector<std::optional<wire::parcel>>>;

  void place(const job_host& host, const wire::vertex& vertex, const wire::placement* fused_to,
             wire::placement& where, std::vector<std::optional<wire::parcel>>& suppliers);
  void deploy(const wire::run_plan& plan, supplier_table suppliers);
  /// Whether the primaries have come to rest elsewhere than it was planned for.
  bool is_misplaced(const cluster_map& map) const;
  void tell_all(const wire::message& what) const;

  const job_site& site_;
  const wire::run_id id_;
  /// The one that it was planned on.
  const map_version map_;
  const std::size_t default_parallelism_;
  dice dice_;
  std::optional<member_id> submitter_;
  std::vector<opened<meta_step, meta_context>> metas_;
  std::set<member_id> deploying_;
  /// The members that have not closed.
  std::set<member_id> busy_;
  std::map<member_id, std::vector<wire::tally>> counts_;
  std::optional<snapshot_rounds> snapshots_;
  std::optional<error> failure_;
};

} // namespace partita::detail
