#include "jobs.hpp"
#include "operations.hpp"

#include <thread>

namespace partita::apps {
namespace {

/// Counts the changes of each key.
dag tallying(const city_set& data, changes_from start) {
  pipeline p;
  p.read(sources::changes<std::string, city>(data.map_of(0).name(), start))
      .group_by(field<&event<std::string, city>::key>)
      .rolling_aggregate(aggregates::counting{})
      .write(sinks::map<std::string, std::int64_t>("tallies"));
  return p.to_dag();
}

future<bool> cancel_once_started(job stream) {
  co_await stream.started();
  const bool is_cancelled = co_await stream.cancel_async();
  co_await stream.finished().then([] {}, [](const error&) {});
  co_return is_cancelled;
}

future<bool> suspend_and_resume(job stream) {
  const bool is_suspended = co_await stream.suspend_async();
  const bool is_resumed = co_await stream.resume_async();
  co_return is_suspended&& is_resumed;
}

/// A stream that has a state for each entry, and nothing more to read.
class quiet_stream {
public:
  quiet_stream(const node& from, const city_set& data)
      : tallies_(from.map<std::string, std::int64_t>("tallies")),
        running(from.submit(tallying(data, changes_from::contents))) {
    while (tallies_.size() < data.size()) {
      require(!running.finished().ready(), "the stream has ended");
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }
  quiet_stream(const quiet_stream&) = delete;
  quiet_stream& operator=(const quiet_stream&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): it ends the benchmark if the cluster has failed
  ~quiet_stream() {
    cancel_once_started(running).get();
    tallies_.destroy();
  }

private:
  map<std::string, std::int64_t> tallies_;

public:
  const job running;
};

/// The stream starts in the first round, which only warms up, and ends with the driver.
driver on_a_stream(const city_set& data, auto make) {
  return [&data, make, stream = std::shared_ptr<quiet_stream>{}](
             const node& from, const traffic& how, clock::time_point until) mutable {
    if (!stream)
      stream = std::make_shared<quiet_stream>(from, data);
    return drive(make(from, stream->running))(from, how, until);
  };
}

operation<bool> suspensions(const node& /*from*/, const job& stream) {
  return {[&](std::size_t) { return stream.suspend() && stream.resume(); },
          [&](std::size_t) { return suspend_and_resume(stream); }, is_true};
}

bool is_running(std::size_t /*number*/, const job_report& report) {
  return report.status == job_status::running;
}

operation<job_report> reports(const node& /*from*/, const job& stream) {
  return {[&](std::size_t) { return stream.report(); },
          [&](std::size_t) { return stream.report_async(); }, is_running};
}

operation<job_report> searches(const node& from, const job& stream) {
  return {[&](std::size_t) { return from.find_job(stream.id()).report(); },
          [&](std::size_t) { return from.find_job(stream.id()).report_async(); }, is_running};
}

driver cancellations(const city_set& data) {
  return [&data](const node& from, const traffic& how, clock::time_point until) {
    const auto graph = tallying(data, changes_from::now);
    const auto submit = [&](std::size_t) { return cancel_once_started(from.submit(graph)); };
    const auto call = [&](std::size_t n) { return submit(n).get(); };
    return drive(operation<bool>{call, submit, is_true})(from, how, until);
  };
}

tally run_empty_jobs(const node& from, const traffic& how, clock::time_point until) {
  const auto graph = empty_graph();
  const auto call = [&](std::size_t) { from.submit(graph).join(); };
  const auto submit = [&](std::size_t) { return from.submit(graph).finished(); };
  return drive(operation<void>{call, submit, {}})(from, how, until);
}

/// The first call fills the cluster's history.
bool list_jobs(const node& from, std::size_t /*number*/) {
  constexpr std::size_t history = 1000;
  for (auto listed = from.jobs().size(); listed < history; ++listed)
    from.submit(empty_graph()).join();
  return true;
}

} // namespace

drivers job_operations(const city_set& data) {
  return {{"submit", run_empty_jobs},
          {"collect", blocking([&](const node& from, std::size_t) {
             return collect_numbers(from, std::ssize(data)).size() == data.size();
           })},
          {"submit-and-cancel", cancellations(data)},
          {"suspend-and-resume", on_a_stream(data, suspensions)},
          {"report", on_a_stream(data, reports)},
          {"find-job", on_a_stream(data, searches)},
          {"jobs", blocking(list_jobs)}};
}

} // namespace partita::apps
