#include "partita/cluster/jobs/record.hpp"

#include "partita/cluster/jobs/opened.hpp"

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

void apply(const run_counts& latest, job_record& record) {
  auto& vertices = record.report.vertices;
  if (latest.run != record.run || record.report.status != running)
    return;
  for (std::size_t i = 0; i < std::min(vertices.size(), latest.counts.size()); ++i) {
    vertices[i].received = latest.counts[i].received;
    vertices[i].emitted = latest.counts[i].emitted;
  }
}

void restart(job_record& record, const error& why) {
  const auto cannot = [&](std::string_view reason) {
    stop(record, {why.code(), fmt::format("{}; {}", why.what(), reason)});
  };
  if (record.unreplayable)
    return cannot(fmt::format("it cannot restart, as vertex {} could not read the same again",
                              in_quotes(*record.unreplayable)));
  if (record.report.restarts >= record.options.restarts)
    return cannot(
        fmt::format("job_options::restarts allows it {} restarts", record.options.restarts));
  ++record.report.restarts;
  apply({record.run, std::vector<wire::tally>(record.report.vertices.size())}, record);
}

/// Whether nothing is left to do.
bool apply(const run_end& end, job_record& record) {
  auto& report = record.report;
  const bool counts = end.run == record.run && end.run != 0;
  const bool is_cut_short = !counts || (end.failure && end.failure->code() == errc::member_lost);
  apply(run_counts{end.run, end.counts}, record);
  if (report.status == starting) {
    report.status = running;
  } else if (is_cut_short) {
    if (report.status == running)
      restart(record, end.failure.value_or(lost_during_job("the coordinator")));
  } else if (report.status == stopping || (report.status == committing && !end.failure)) {
    return true;
  } else if (end.failure) {
    stop(record, *end.failure);
  } else {
    report.status = committing;
    report.committed_run = record.run;
  }
  ++record.run;
  return report.status != running && !record.has_settlers;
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
  return made;
}

job_record job_record::without_graph() const {
  return {report, options, submitter, run, has_settlers, unreplayable, ended, {}};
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
  const auto status = e.value().report.status;
  if (is_over(status))
    return e.value();
  auto& record = e.edit();
  if (const auto* end = std::get_if<run_end>(&change)) {
    if (apply(*end, record))
      conclude(record, e.now());
    return record;
  }
  if (const auto* counts = std::get_if<run_counts>(&change)) {
    apply(*counts, record);
  } else if (status == starting || status == running) {
    stop(record, {errc::cancelled, "the job was cancelled"});
    ++record.run;
  }
  return record.without_graph();
}

job_record inspection::operator()(const entry<job_id, job_record>& e) const {
  check_exists(e);
  return e.value().without_graph();
}

} // namespace partita::detail
