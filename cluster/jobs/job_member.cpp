#include "partita/cluster/jobs/job_member.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

error overtaken() {
  return lost_during_job("the coordinator of the run");
}

} // namespace

void job_member::on(member_id from, const wire::deploy_job& deployment) {
  const auto run = deployment.plan.run;
  const auto current = jobs_.find(run.job);
  const auto next = waiting_.find(run.job);
  if ((current != jobs_.end() && current->second.layout->plan.run >= run) ||
      (next != waiting_.end() && next->second.deployment.plan.run >= run))
    return decline({from, deployment});
  if (current != jobs_.end())
    abort(current->second, overtaken());
  if (next != waiting_.end())
    decline(next->second);
  waiting_.insert_or_assign(run.job, order{from, deployment});
  deploy_what_is_due();
}

void job_member::on(member_id /*from*/, const wire::start_job& start) {
  if (const auto* job = find(start.run))
    for (const auto& task : job->tasks)
      task.second(task_order::start);
}

void job_member::on(member_id /*from*/, const wire::abort_job& abort) {
  if (auto* job = find(abort.run))
    job_member::abort(*job, overtaken());
  else if (const auto next = waiting_.find(abort.run.job);
           next != waiting_.end() && next->second.deployment.plan.run == abort.run)
    decline(waiting_.extract(next).mapped());
}

void job_member::on(member_id /*from*/, const wire::steer_job& order) {
  auto* job = find(order.run);
  if (job == nullptr)
    return;
  if (order.step <= wire::steering::save_last)
    expect_snapshot(*job, order.snapshot);
  for (const auto& id : job->streaming)
    job->tasks.at(id)(order);
}

void job_member::on(const task_report& report) {
  auto& job = jobs_.at(report.id.run.job);
  switch (report.what) {
  case task_report::kind::initialized:
    if (--job.initializing == 0 && !job.failure)
      site_.out.send(job.coordinator, wire::job_deployed{report.id.run});
    return;
  case task_report::kind::saved:
    expect_snapshot(job, report.saved.snapshot);
    wire::add_counts(job.saved.counts, report.saved.counts);
    return note_saved(job, report.id);
  case task_report::kind::exhausted:
    job.sources.erase(report.id);
    return report_progress();
  case task_report::kind::closed:
    job.tasks.erase(report.id);
    job.streaming.erase(report.id);
    if (report.failure)
      abort(job, *report.failure);
    note_saved(job, report.id);
    close_if_done(report.id.run.job);
    deploy_what_is_due();
  }
}

void job_member::follow(map_version map) {
  map_ = std::move(map);
  for (auto& [id, job] : jobs_)
    if (const auto loss = loss_in(job))
      abort(job, *loss);
  deploy_what_is_due();
}

void job_member::on_link_down(member_id peer) {
  std::erase_if(waiting_, [&](const auto& each) { return each.second.from == peer; });
  for (auto& [id, job] : jobs_)
    if (job.needs.contains(peer))
      abort(job, lost_during_job(map_->name_of(peer)));
}

void job_member::report_progress() {
  for (auto& [id, job] : jobs_) {
    const wire::job_progress now{job.layout->plan.run, job.commons->counts(), job.sources.empty()};
    if (std::exchange(job.reported, now) != now)
      site_.out.send(job.coordinator, now);
  }
}

void job_member::stop() {
  waiting_.clear();
  for (auto& [id, job] : jobs_)
    abort(job, lost_during_job(to_string(site_.self)));
}

job_member::running* job_member::find(wire::run_id run) {
  const auto at = jobs_.find(run.job);
  return at != jobs_.end() && at->second.layout->plan.run == run ? &at->second : nullptr;
}

void job_member::deploy_what_is_due() {
  std::erase_if(waiting_, [&](const auto& each) {
    const bool is_due =
        map_ && each.second.deployment.plan.version <= map_->version && !jobs_.contains(each.first);
    return is_due && (deploy(each.second), true);
  });
}

void job_member::deploy(const order& due) {
  const auto& [plan, suppliers] = due.deployment;
  auto& job = jobs_[plan.run.job] = {
      due.from, std::make_shared<const run_layout>(plan),
      std::make_shared<commons>(plan.vertices.size(), plan.memory_limit, plan.decided)};
  try {
    job.needs = job.layout->participants();
    job.needs.insert(due.from);
    if (const auto loss = loss_in(job))
      throw error{*loss};
    const auto host = site_.host_for(plan);
    std::map<task_id, task_plan> plans;
    for (std::uint32_t vertex = 0; vertex < plan.vertices.size(); ++vertex)
      if (const auto own = job.layout->share_of(vertex, site_.self.id))
        supply(host, job, *own, suppliers.at(vertex).value_or(wire::parcel{}), plans);
    for (auto& [id, task] : plans) {
      job.tasks.emplace(id, spawn_(std::move(task))).first->second(task_order::init);
      ++job.initializing;
      note_stream(job, id);
    }
  } catch (...) {
    abort(job, current_error(errc::job_failed));
  }
  close_if_done(plan.run.job);
}

void job_member::supply(const job_host& host, running& job, const share& own,
                        const wire::parcel& supplier, std::map<task_id, task_plan>& plans) const {
  std::string_view doing = "reading the supplier";
  try {
    auto unpacked = unpack<supplier_step>(site_.types, supplier);
    doing = "the supplier's init";
    const supplier_context context{host, own, job.commons};
    job.suppliers.emplace_back(std::move(unpacked), context);
    doing = "the supplier's get";
    auto processors = job.suppliers.back()->get(own.local_parallelism);
    if (processors.size() != own.local_parallelism)
      throw error{errc::job_failed, fmt::format("it made {} processors, and was asked for {}",
                                                processors.size(), own.local_parallelism)};
    const auto shared = std::make_shared<const share>(own);
    task_id id{host.run, job.layout->tasks.task_of(own.vertex),
               static_cast<std::uint32_t>(own.first_index)};
    for (auto& processor : processors) {
      plans.try_emplace(id, task_plan{id, job.layout, job.commons, {}})
          .first->second.parts.push_back({shared, context, std::move(processor)});
      ++id.index;
    }
  } catch (...) {
    throw step_failure(own.name, host.self, doing);
  }
}

void job_member::note_stream(running& job, const task_id& id) {
  const auto& plan = job.layout->plan;
  if (!plan.vertices[id.vertex].stream.is_endless)
    return;
  job.streaming.insert(id);
  if (!std::ranges::contains(plan.edges, id.vertex, &wire::edge::to))
    job.sources.insert(id);
}

void job_member::expect_snapshot(running& job, std::uint64_t snapshot) const {
  if (snapshot <= job.saved.snapshot)
    return;
  job.saved = {job.layout->plan.run, snapshot, {}};
  job.unsaved = job.streaming;
  if (job.unsaved.empty() && !job.failure)
    site_.out.send(job.coordinator, job.saved);
}

void job_member::note_saved(running& job, const task_id& id) const {
  if (job.unsaved.erase(id) != 0 && job.unsaved.empty() && !job.failure)
    site_.out.send(job.coordinator, job.saved);
}

void job_member::decline(const order& refused) const {
  site_.out.send(refused.from, wire::job_closed{refused.deployment.plan.run, {}, overtaken()});
}

std::optional<error> job_member::loss_in(const running& job) const {
  const auto& plan = job.layout->plan;
  for (const auto who : job.needs) {
    if (!map_->has_stayed(who, plan.version)) {
      const auto* listed = plan.table.find(who);
      return lost_during_job(listed != nullptr ? to_string(*listed) : "the submitter");
    }
  }
  return std::nullopt;
}

void job_member::abort(running& job, const error& why) {
  if (job.failure)
    return;
  job.failure = why;
  for (const auto& task : job.tasks)
    task.second(task_order::abort);
}

void job_member::close_if_done(job_id id) {
  auto& job = jobs_.at(id);
  if (!job.tasks.empty())
    return;
  for (auto& supplier : job.suppliers)
    supplier.close("the supplier's close", job.failure);
  site_.out.send(job.coordinator,
                 wire::job_closed{job.layout->plan.run, job.commons->counts(), job.failure});
  jobs_.erase(id);
}

} // namespace partita::detail
