#include "partita/cluster/jobs/record.hpp"

#include "partita/cluster/jobs/opened.hpp"
#include "partita/processors/streams/stream_graph.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

using enum job_status;

void check_exists(const entry<job_id, job_record>& e) {
  if (!e.exists())
    throw error{errc::no_entry, "the cluster keeps no record of the job " + to_string(e.key())};
}

void stop(job_record& record, const error& why) {
  record.report.status = stopping;
  record.report.failure = why.with(outcome::unknown); // any step may have written to a map
}

void show_counts(std::vector<wire::tally> counts, job_report& report) {
  counts.resize(report.vertices.size());
  report.late.clear();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    report.vertices[i].received = counts[i].received;
    report.vertices[i].emitted = counts[i].emitted;
    if (counts[i].late != 0)
      report.late.emplace(report.vertices[i].name, counts[i].late);
  }
}

void apply(const run_counts& latest, job_record& record) {
  if (latest.run == record.run && record.is_at_work() && !latest.counts.empty())
    show_counts(latest.counts, record.report);
}

void apply(const snapshot_taken& taken, job_record& record) {
  if (taken.id.run != record.run || !record.is_at_work() || !record.stream)
    return;
  record.stream->latest = taken;
  record.report.snapshots = taken.id.number;
  record.restarts = 0;
}

void apply(job_cancellation /*order*/, job_record& record) {
  if (record.report.status > suspended)
    return;
  stop(record, {errc::cancelled, "the job was cancelled"});
  ++record.run;
}

void apply(job_suspension /*order*/, job_record& record) {
  if (record.stream && record.report.status <= running)
    record.report.status = suspending;
}

void apply(job_resumption /*order*/, job_record& record) {
  if (record.report.status == suspended)
    record.report.status = running;
}

/// The next run starts from the last snapshot, if there is any.
void fall_back(job_record& record) {
  show_counts(record.stream ? record.stream->latest.counts : std::vector<wire::tally>{},
              record.report);
  if (record.stream)
    record.stream->is_recovering = true;
}

void restart(job_record& record, const error& why) {
  const auto cannot = [&](std::string_view reason) {
    stop(record, {why.code(), fmt::format("{}; {}", why.what(), reason)});
  };
  if (record.unreplayable && !record.stream)
    return cannot(fmt::format("it cannot restart, as vertex {} could not read the same again",
                              in_quotes(*record.unreplayable)));
  if (record.restarts >= record.options.restarts)
    return cannot(
        fmt::format("job_options::restarts allows it {} restarts", record.options.restarts));
  ++record.restarts;
  ++record.report.restarts;
  fall_back(record);
}

/// A run has ended well, and the job is not being stopped.
void go_on(const run_end& end, job_record& record) {
  auto& report = record.report;
  if (record.stream && std::exchange(record.stream->is_recovering, false)) {
    report.suspensions += report.status == suspending ? 1 : 0;
    report.status = report.status == suspending ? suspended : running;
  } else if (end.is_wound_down) {
    fall_back(record);
  } else {
    report.status = committing;
    report.committed_run = record.run;
  }
}

/// Whether nothing is left to do.
bool apply(const run_end& end, job_record& record) {
  auto& report = record.report;
  if (report.status == suspended)
    return false;
  const bool counts = end.run == record.run && end.run != 0;
  const bool is_cut_short = !counts || (end.failure && end.failure->code() == errc::member_lost);
  apply(run_counts{end.run, end.counts}, record);
  if (std::exchange(record.is_between_runs, false) && report.status <= suspending) {
    report.status = std::max(report.status, running);
  } else if (is_cut_short) {
    if (record.is_at_work())
      restart(record, end.failure.value_or(lost_during_job("the coordinator")));
  } else if (report.status == stopping || (report.status == committing && !end.failure)) {
    return true;
  } else if (end.failure) {
    stop(record, *end.failure);
  } else {
    go_on(end, record);
  }
  ++record.run;
  record.is_between_runs = report.status == suspended;
  return report.status > suspended && !record.has_settlers;
}

void conclude(job_record& record, timestamp now) {
  const auto& failure = record.report.failure;
  record.report.status = completed;
  if (failure)
    record.report.status = failure->code() == errc::cancelled ? cancelled : failed;
  record.ended = now;
  record.graph = std::string{};
}

} // namespace

job_record job_record::of(job_id id, const wire::graph& whole, job_options settings,
                          member_id from) {
  if (!settings.name.empty())
    check_name("job", settings.name);
  checked_size("job's graph", whole, limits::value_bytes - limits::mib);
  job_record made;
  made.report.id = id;
  made.report.name = settings.name;
  made.options = std::move(settings);
  made.submitter = from;
  made.graph = to_bytes(whole);
  for (const auto& vertex : whole.vertices) {
    made.report.vertices.push_back({vertex.name});
    made.has_settlers |= vertex.settler.has_value();
    if (!vertex.is_replayable)
      made.unreplayable = vertex.name;
  }
  for (const auto& edge : whole.edges)
    if (!edge.is_output())
      made.report.edges.emplace_back(edge.from, edge.to);
  if (has_stream(whole)) {
    check_guarantee(whole, made.options.guarantee);
    if (const auto interval = made.options.snapshot_interval;
        interval.count() < 1 || interval > std::chrono::days{1})
      throw error{errc::invalid_argument, "snapshot_interval must be from a millisecond to a day"};
    made.stream.emplace();
    made.has_settlers = true; // its snapshots have to go
  }
  return made;
}

job_record job_record::without_graph() const {
  return {report,   options, submitter, run, is_between_runs, has_settlers, unreplayable,
          restarts, stream,  ended,     {}};
}

bool job_record::is_at_work() const noexcept {
  return (report.status == running || report.status == suspending) &&
         (!stream || !stream->is_recovering);
}

wire::decision_on_job job_record::decision() const noexcept {
  const auto so_far = stream ? stream->latest.id : wire::snapshot_id{};
  return {report.committed_run ? wire::snapshot_id{*report.committed_run, wire::snapshot_id::all}
                               : so_far,
          report.failure.has_value()};
}

job_record amendment::operator()(entry<job_id, job_record>& e) const {
  if (const auto* made = std::get_if<job_record>(&change)) {
    e.set(*made);
    e.edit().report.submitted = e.now();
    return e.value().without_graph();
  }
  if (std::holds_alternative<job_expiry>(change))
    return e.remove(), job_record{};
  check_exists(e);
  if (is_over(e.value().report.status))
    return e.value();
  auto& record = e.edit();
  if (const auto* end = std::get_if<run_end>(&change)) {
    if (apply(*end, record))
      conclude(record, e.now());
    return record;
  }
  std::visit(
      [&]<class T>(const T& each) {
        if constexpr (!one_of<T, job_record, run_end, job_expiry>)
          apply(each, record);
      },
      change);
  return record.without_graph();
}

job_record inspection::operator()(const entry<job_id, job_record>& e) const {
  check_exists(e);
  return e.value().without_graph();
}

} // namespace partita::detail
