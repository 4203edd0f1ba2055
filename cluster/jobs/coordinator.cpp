#include "partita/cluster/jobs/coordinator.hpp"

#include "partita/processors/jobs/dag.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita::detail {
namespace {

/// Gives each partition to its primary, or in turn to the others if that has no processors.
void deal_partitions(const partition_table& table, std::map<member_id, wire::assignment*> shares,
                     std::span<wire::assignment* const> in_order) {
  std::size_t turn = 0;
  for (partition_id partition = 0; partition < table.size() && !shares.empty(); ++partition) {
    const auto holders = table.holders_of(partition);
    const auto own = holders.empty() ? shares.end() : shares.find(holders.front().id);
    auto* share = own != shares.end() ? own->second : in_order[turn++ % in_order.size()];
    share->partitions.push_back(partition);
  }
}

} // namespace

void job_coordinator::on(member_id from, const wire::submit_job& submitted) {
  const auto [at, is_new] = jobs_.try_emplace(submitted.job);
  if (!is_new)
    return;
  auto& job = at->second;
  job.submitter = from;
  const auto host = site_.host_for(table_());
  deployments plans;
  try {
    for (std::uint32_t index = 0; index < submitted.vertices.size(); ++index)
      plan(host, job, index, submitted.vertices[index], plans);
    check(plans, *host.table);
  } catch (const error& failure) {
    job.failure = failure;
    plans.clear();
  }
  for (auto& [who, deployment] : plans) {
    deployment.job = submitted.job;
    deployment.submitter = from;
    deployment.table = *host.table;
    job.deploying.insert(who);
    job.busy.insert(who);
    site_.out.send(who, std::move(deployment));
  }
  finish_if_closed(submitted.job);
}

void job_coordinator::plan(const job_host& host, running& job, std::uint32_t index,
                           const wire::vertex& vertex, deployments& plans) {
  const auto& members = host.table->members();
  std::string_view doing = "reading the meta-supplier";
  std::uint32_t local = 0;
  std::vector<std::optional<wire::parcel>> suppliers;
  try {
    auto meta = unpack<meta_step>(site_.types, vertex.meta_supplier);
    doing = "the meta-supplier's init";
    local = checked_parallelism(
        vertex.local_parallelism
            ? *vertex.local_parallelism
            : meta->preferred_local_parallelism().value_or(default_parallelism_));
    job.metas.emplace_back(std::move(meta), meta_context{host, vertex.name, local, dice_.roll()});
    doing = "the meta-supplier's get";
    suppliers = job.metas.back()->get(members);
  } catch (...) {
    throw step_failure(vertex.name, host.self, doing);
  }

  std::map<member_id, wire::assignment*> shares;
  std::vector<wire::assignment*> in_order;
  std::uint32_t total = 0;
  for (const auto& who : members) {
    if (auto& supplier = suppliers[who.index]) {
      auto& assignments = plans[who.id].assignments;
      assignments.push_back({index, vertex.name, std::move(*supplier), local, 0, total, {}});
      in_order.push_back(shares[who.id] = &assignments.back());
      total += local;
    }
  }
  for (auto* share : in_order)
    share->total_parallelism = total;
  deal_partitions(*host.table, std::move(shares), in_order);
}

void job_coordinator::check(const deployments& plans, const partition_table& table) {
  for (const auto& [id, deployment] : plans) {
    const auto& who = *table.find(id);
    std::size_t processors = 0;
    for (const auto& share : deployment.assignments)
      processors += share.local_parallelism;
    if (processors > limits::job_processors)
      throw error{errc::too_large,
                  fmt::format("the job has {} processors on {}, and the limit is {}", processors,
                              to_string(who), limits::job_processors)};
    check_size("share of " + to_string(who), serialized_size(deployment), 2 * limits::value_bytes);
  }
}

void job_coordinator::on(member_id from, const wire::job_deployed& deployed) {
  const auto at = jobs_.find(deployed.job);
  if (at == jobs_.end())
    return;
  auto& job = at->second;
  if (job.deploying.erase(from) == 0 || !job.deploying.empty() || job.failure)
    return;
  for (const auto who : job.busy)
    site_.out.send(who, wire::start_job{deployed.job});
}

void job_coordinator::on(member_id from, const wire::job_closed& closed) {
  const auto at = jobs_.find(closed.job);
  if (at == jobs_.end())
    return;
  at->second.busy.erase(from);
  if (closed.failure)
    fail(closed.job, at->second, *closed.failure);
  finish_if_closed(closed.job);
}

void job_coordinator::on_lost(member_id who, const error& why) {
  std::vector<job_id> struck;
  for (auto& [id, job] : jobs_) {
    if (job.busy.contains(who) || job.submitter == who) {
      fail(id, job, why);
      job.busy.erase(who); // it is told too, in case only its link was lost
      struck.push_back(id);
    }
  }
  for (const auto id : struck)
    finish_if_closed(id);
}

void job_coordinator::stop() {
  for (auto& [id, job] : std::exchange(jobs_, {}))
    for (auto& meta : job.metas)
      meta.close("the meta-supplier's close", job.failure);
}

void job_coordinator::fail(job_id id, running& job, error why) const {
  if (job.failure)
    return;
  job.failure = std::move(why);
  for (const auto who : job.busy)
    site_.out.send(who, wire::abort_job{id});
}

void job_coordinator::finish_if_closed(job_id id) {
  auto& job = jobs_.at(id);
  if (!job.busy.empty())
    return;
  for (auto& meta : job.metas)
    meta.close("the meta-supplier's close", job.failure);
  if (job.failure) // any step may have written to a map
    job.failure = job.failure->with(outcome::unknown);
  site_.out.send(job.submitter, wire::job_finished{id, job.failure});
  jobs_.erase(id);
}

} // namespace partita::detail
