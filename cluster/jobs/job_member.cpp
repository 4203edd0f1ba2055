#include "partita/cluster/jobs/job_member.hpp"

#include <fmt/format.h>

namespace partita::detail {

void job_member::on(member_id from, const wire::deploy_job& deployment) {
  const auto [at, is_new] = jobs_.try_emplace(deployment.job);
  if (!is_new)
    return;
  auto& job = at->second;
  job.coordinator = from;
  job.submitter = deployment.submitter;
  try {
    const auto host = site_.host_for(deployment.table);
    std::vector<task_plan> plans;
    for (const auto& share : deployment.assignments)
      supply(host, deployment.job, job, share, plans);
    for (auto& plan : plans) {
      const auto id = plan.id;
      job.tasks.emplace(id, spawn_(std::move(plan))).first->second({task_event::kind::init});
      ++job.initializing;
    }
  } catch (...) {
    job.failure = current_error(errc::job_failed);
    abort(job);
  }
  close_if_done(deployment.job);
}

void job_member::supply(const job_host& host, job_id id, running& job,
                        const wire::assignment& share, std::vector<task_plan>& plans) {
  std::string_view doing = "reading the supplier";
  try {
    auto supplier = unpack<supplier_step>(site_.types, share.supplier);
    doing = "the supplier's init";
    job.suppliers.emplace_back(std::move(supplier), supplier_context{host, share});
    doing = "the supplier's get";
    auto processors = job.suppliers.back()->get(share.local_parallelism);
    if (processors.size() != share.local_parallelism)
      throw error{errc::job_failed, fmt::format("it made {} processors, and was asked for {}",
                                                processors.size(), share.local_parallelism)};
    const auto shared = std::make_shared<const wire::assignment>(share);
    for (auto index = share.first_index; auto& processor : processors)
      plans.push_back(
          {{id, share.vertex, index++}, job.submitter, host, shared, std::move(processor)});
  } catch (...) {
    throw step_failure(share.name, host.self, doing);
  }
}

void job_member::on(member_id /*from*/, const wire::start_job& start) {
  if (const auto at = jobs_.find(start.job); at != jobs_.end())
    for (const auto& task : at->second.tasks)
      task.second({task_event::kind::start});
}

void job_member::on(member_id /*from*/, const wire::abort_job& abort) {
  if (const auto at = jobs_.find(abort.job); at != jobs_.end())
    job_member::abort(at->second);
}

void job_member::on(member_id /*from*/, const wire::output_taken& taken) {
  const auto at = jobs_.find(taken.job);
  if (at == jobs_.end())
    return;
  const auto& tasks = at->second.tasks;
  if (const auto task = tasks.find({taken.job, taken.vertex, taken.global_index});
      task != tasks.end())
    task->second({task_event::kind::wait_ended, taken.failure});
}

void job_member::on(const task_report& report) {
  auto& job = jobs_.at(report.id.job);
  if (!report.is_closed) {
    if (--job.initializing == 0 && !job.is_aborted)
      site_.out.send(job.coordinator, wire::job_deployed{report.id.job});
    return;
  }
  job.tasks.erase(report.id);
  if (report.failure && !job.failure) {
    job.failure = report.failure;
    abort(job);
  }
  close_if_done(report.id.job);
}

void job_member::on_lost(member_id who, const error& why) {
  for (auto& [id, job] : jobs_) {
    if (who == job.coordinator || who == job.submitter || who == site_.self.id) {
      job.failure = job.failure.value_or(why);
      abort(job);
    }
  }
}

void job_member::stop() {
  on_lost(site_.self.id, lost_during_job(to_string(site_.self)));
}

void job_member::abort(running& job) {
  if (!std::exchange(job.is_aborted, true))
    for (const auto& task : job.tasks)
      task.second({task_event::kind::abort});
}

void job_member::close_if_done(job_id id) {
  auto& job = jobs_.at(id);
  if (!job.tasks.empty())
    return;
  for (auto& supplier : job.suppliers)
    supplier.close("the supplier's close", job.failure);
  site_.out.send(job.coordinator, wire::job_closed{id, job.failure});
  jobs_.erase(id);
}

} // namespace partita::detail
