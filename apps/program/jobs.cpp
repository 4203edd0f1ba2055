#include "commands.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/chrono.h>

#include <thread>

namespace partita::program {
namespace {

std::vector<job_report> all_jobs(connection& cluster) {
  return cluster.has_jobs() ? cluster.client().jobs() : std::vector<job_report>{};
}

job_report job_named(connection& cluster, const std::string& which) {
  auto found = all_jobs(cluster);
  std::erase_if(found, [&](const auto& job) {
    return to_string(job.id) != which && (job.name.empty() || job.name != which);
  });
  if (found.empty())
    throw error{errc::no_entry, "there is no job " + detail::excerpt(which)};
  const auto is_unfinished = [](const job_report& job) { return !is_over(job.status); };
  if (std::ranges::count_if(found, is_unfinished) > 1)
    throw error{errc::invalid_argument,
                "several jobs are named " + detail::excerpt(which) + "; give the id of one"};
  const auto unfinished = std::ranges::find_if(found, is_unfinished);
  return unfinished != found.end() ? *unfinished : found.back();
}

json summary_of(const job_report& job) {
  return {
      {"id", to_string(job.id)},
      {"name", job.name},
      {"status", to_string(job.status)},
      {"submitted",
       fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(job.submitted)))},
      {"restarts", job.restarts},
      {"snapshots", job.snapshots},
      {"failure", job.failure ? json(job.failure->what()) : json{}}};
}

/// For a string of Graphviz.
std::string escaped(const std::string& text) {
  return boost::replace_all_copy(boost::replace_all_copy(detail::printable(text), "\\", "\\\\"),
                                 "\"", "\\\"");
}

/// The job may take long over what the cluster has long recorded.
bool within(std::chrono::milliseconds patience, const future<bool>& answer) {
  for (const auto deadline = std::chrono::steady_clock::now() + patience; !answer.ready();
       std::this_thread::sleep_for(std::chrono::milliseconds{5}))
    if (std::chrono::steady_clock::now() > deadline)
      throw error{errc::timeout, "the job has not come so far in time", outcome::unknown};
  return answer.get();
}

future<bool> give(const job& handle, job_order order) {
  if (order == job_order::suspend)
    return handle.suspend_async();
  if (order == job_order::resume)
    return handle.resume_async();
  return handle.cancel_async().then([handle](bool is_in_time) {
    return handle.finished().then([=] { return is_in_time; },
                                  [=](const error&) { return is_in_time; });
  });
}

} // namespace

verdict list_jobs(connection& cluster) {
  auto rows = json::array();
  std::ranges::transform(all_jobs(cluster), std::back_inserter(rows), summary_of);
  return {rows};
}

verdict draw_job(connection& cluster, const std::string& which) {
  const auto job = job_named(cluster, which);
  auto data = summary_of(job);
  std::string dot = "digraph {\n";
  for (const auto& [name, received, emitted] : job.vertices) {
    dot += fmt::format("  v{} [label=\"{}\\n{} in, {} out\"];\n", data["vertices"].size(),
                       escaped(name), received, emitted);
    data["vertices"].push_back({{"name", name}, {"received", received}, {"emitted", emitted}});
  }
  data["edges"] = json::array();
  for (const auto& [from, to] : job.edges) {
    dot += fmt::format("  v{} -> v{};\n", from, to);
    data["edges"].push_back({{"from", from}, {"to", to}});
  }
  return {data, exit_code::done, dot + "}\n"};
}

verdict steer_job(connection& cluster, const std::string& which, job_order order) {
  const auto id = job_named(cluster, which).id;
  const auto handle = cluster.client().find_job(id);
  const bool has_obeyed = within(cluster.timeout(), give(handle, order));
  return {summary_of(handle.report()), has_obeyed ? exit_code::done : exit_code::no};
}

} // namespace partita::program
