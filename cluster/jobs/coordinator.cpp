#include "partita/cluster/jobs/coordinator.hpp"

namespace partita::detail {

void job_coordinator::on(member_id from, const wire::watch_job& watch) {
  if (!map_ || watch.version > map_->version) {
    early_.emplace_back(from, watch);
    return;
  }
  if (!is_in_office())
    return; // it asks again once it knows who is
  auto& job = tend(watch.job);
  job.watchers.insert(from);
  job.told = {};
  refresh(watch.job);
}

void job_coordinator::on(member_id from, const wire::job_deployed& deployed) {
  if (auto* run = find(deployed.run))
    run->on(from, deployed);
}

void job_coordinator::on(member_id from, const wire::job_progress& progress) {
  if (auto* run = find(progress.run)) {
    run->on(from, progress);
    refresh(progress.run.job);
    proceed(progress.run.job);
  }
}

void job_coordinator::on(member_id from, const wire::job_saved& saved) {
  if (auto* run = find(saved.run)) {
    run->on(from, saved);
    proceed(saved.run.job);
  }
}

void job_coordinator::on(member_id from, const wire::job_closed& closed) {
  if (auto* run = find(closed.run)) {
    run->on(from, closed);
    proceed(closed.run.job);
  }
}

void job_coordinator::follow(map_version map) {
  const bool was_in_office = is_in_office() && map->has_stayed(site_.self.id, map_->version);
  const auto before = std::exchange(map_, std::move(map));
  if (!was_in_office || !is_in_office())
    stop();
  // A node that has gone may have submitted or cancelled a job, and not said so.
  may_have_missed_jobs_ |= !was_in_office || std::ranges::any_of(before->nodes, [&](const auto& n) {
    return n.is_present() && !map_->has_stayed(n.who.id, before->version);
  });
  if (std::exchange(may_have_missed_jobs_, false) && is_in_office() &&
      map_->find_map(ledger_name) != nullptr)
    look_for_jobs();
  for (const auto& [from, watch] : std::exchange(early_, {}))
    on(from, watch);
  for (const auto& [id, job] : jobs_)
    if (job.run)
      job.run->follow(*map_);
  proceed_all();
}

void job_coordinator::on_link_up(member_id peer) {
  links_.insert(peer);
  proceed_all();
}

void job_coordinator::on_link_down(member_id peer) {
  links_.erase(peer);
  for (const auto& [id, job] : jobs_)
    if (job.run)
      job.run->on_lost(peer);
  proceed_all();
}

void job_coordinator::stop() {
  history_.clear();
  for (const auto& [id, job] : std::exchange(jobs_, {})) {
    if (job.run) {
      job.run->fail(lost_during_job(to_string(site_.self)));
      job.run->close();
    }
  }
}

job_coordinator::tended& job_coordinator::tend(job_id id) {
  const auto [at, is_new] = jobs_.try_emplace(id);
  if (is_new)
    advance(id, {});
  return at->second;
}

void job_coordinator::look_for_jobs() {
  for (const auto& [id, job] : jobs_)
    if (job.is_suspended) // it has no run that would miss its record
      refresh(id);
  ledger_.list([this](const result<std::vector<job_record>>& records) {
    may_have_missed_jobs_ |= !records.has_value();
    if (!records.has_value() || !is_in_office())
      return;
    for (const auto& record : records.value()) {
      if (is_over(record.report.status)) {
        remember(record);
      } else {
        tend(record.report.id);
        refresh(record.report.id);
      }
    }
  });
}

void job_coordinator::advance(job_id id, run_end end) {
  const auto question = jobs_.at(id).question = ++questions_;
  ledger_.amend(id, {end}, [=, this](result<job_record> record) {
    const auto at = jobs_.find(id);
    if (at == jobs_.end() || at->second.question != question)
      return;
    if (!record.has_value() && record.error().code() == errc::member_lost)
      advance(id, end);
    else
      on_record(id, std::move(record));
  });
}

void job_coordinator::on_record(job_id id, result<job_record> record) {
  if (!record.has_value()) {
    may_have_missed_jobs_ = true; // the record's partition may come back
    return conclude(id, wire::job_news::without_record(id, record.error().with(outcome::unknown)));
  }
  if (is_over(record.value().report.status)) {
    remember(record.value());
    return conclude(id, {record.value().report});
  }
  auto& job = jobs_.at(id);
  heed(job, record.value());
  job.is_suspended = record.value().report.status == job_status::suspended;
  if (!job.is_suspended)
    job.due = std::move(record).value();
  proceed(id);
}

void job_coordinator::refresh(job_id id) {
  auto& job = jobs_.at(id);
  if (std::exchange(job.is_suspended, false)) {
    job.has_new_counts = false;
    return advance(id, {});
  }
  // The answer to an advance that is under way may be older than the news.
  job.has_new_counts = job.is_counting || (!job.run && !job.due);
  if (job.has_new_counts)
    return;
  job.is_counting = true;
  const auto run = job.due ? job.due->run : job.run->id().number;
  const run_counts counts{run, job.run ? job.run->counts() : std::vector<wire::tally>{}};
  ledger_.amend(id, {counts}, [=, this](const result<job_record>& record) {
    const auto at = jobs_.find(id);
    if (at == jobs_.end())
      return;
    auto& own = at->second;
    own.is_counting = false;
    const bool is_fenced = record.has_value() && record.value().run != run;
    if (auto* current = find({id, run}); current != nullptr && is_fenced) {
      current->fail(lost_during_job("the coordinator"));
    } else if (is_fenced && own.due && own.due->run == run) {
      own.due.reset();
      advance(id, {});
    }
    if (record.has_value())
      heed(own, record.value());
    own.has_new_counts |= !record.has_value() && record.error().code() == errc::member_lost;
    proceed(id);
  });
}

void job_coordinator::start_run(tended& job, const job_record& record) {
  job.run = std::make_unique<job_run>(site_, record, map_, default_parallelism_, dice_);
  if (job.run->snapshots() == nullptr)
    return;
  heed(job, record);
  if (record.report.snapshots != 0) // the first is taken at once
    set_timer(job.run->id(), record.options.snapshot_interval);
}

void job_coordinator::set_timer(wire::run_id run, std::chrono::nanoseconds interval) {
  ledger_.after(interval, [=, this] {
    if (auto* current = find(run)) {
      current->snapshots()->on_interval();
      proceed(run.job);
    }
  });
}

void job_coordinator::record_snapshot(wire::run_id run, const snapshot_taken& taken) {
  ledger_.amend(run.job, {taken}, [=, this, id = taken.id](const result<job_record>& record) {
    auto* current = find(run);
    if (current == nullptr)
      return;
    if (record.has_value() && record.value().decision().committed == id) {
      current->snapshots()->on_recorded();
      set_timer(run, record.value().options.snapshot_interval);
      heed(jobs_.at(run.job), record.value());
    } else {
      current->fail(lost_during_job("the coordinator"));
    }
    proceed(run.job);
  });
}

void job_coordinator::heed(tended& job, const job_record& record) const {
  const auto& report = record.report;
  if (const std::pair news{report.snapshots != 0, report.suspensions};
      std::exchange(job.told, news) != news)
    tell_watchers(job, {report});
  if (report.status != job_status::suspending)
    return;
  if (job.due && job.due->run == record.run)
    job.due->report.status = report.status;
  if (job.run && job.run->id().number == record.run && job.run->snapshots() != nullptr)
    job.run->snapshots()->wind_down();
}

void job_coordinator::tell_watchers(const tended& job, const wire::job_news& news) const {
  for (const auto who : job.watchers)
    if (map_->is_present(who))
      site_.out.send(who, news);
}

void job_coordinator::conclude(job_id id, const wire::job_news& news) {
  tell_watchers(jobs_.at(id), news);
  jobs_.erase(id);
}

void job_coordinator::remember(const job_record& ended) {
  history_.emplace(ended.ended, ended.report.id);
  if (history_.size() > limits::job_history)
    ledger_.amend(history_.extract(history_.begin()).value().second, {job_expiry{}},
                  [](const result<job_record>&) {});
}

bool job_coordinator::is_linked_for(const job_record& record) const {
  return std::ranges::all_of(map_->nodes, [&](const node_record& node) {
    const auto who = node.who.id;
    const bool is_needed =
        node.is_present() && (node.who.role == role::member || who == record.submitter);
    return !is_needed || who == site_.self.id || links_.contains(who);
  });
}

void job_coordinator::proceed(job_id id) {
  auto& job = jobs_.at(id);
  if (job.due && is_linked_for(*job.due)) {
    start_run(job, *job.due);
    job.due.reset();
  }
  if (const auto taken = job.run ? job.run->steer() : std::nullopt)
    record_snapshot(job.run->id(), *taken);
  if (job.run && job.run->is_over())
    advance(id, std::exchange(job.run, nullptr)->close());
  else if (job.has_new_counts)
    refresh(id);
}

void job_coordinator::proceed_all() {
  for (const auto& each : jobs_)
    proceed(each.first);
}

job_run* job_coordinator::find(wire::run_id run) {
  const auto at = jobs_.find(run.job);
  return at != jobs_.end() && at->second.run && at->second.run->id() == run ? at->second.run.get()
                                                                            : nullptr;
}

} // namespace partita::detail
