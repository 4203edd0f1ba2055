#pragma once

#include "partita/actors/future.hpp"
#include "partita/processors/jobs/dag.hpp"

namespace partita {
namespace detail {

class job_desk;
class job_state;

} // namespace detail

/// A handle to a job that has been submitted. Any thread may use it, and dropping it does nothing
/// to the job.
class job {
public:
  job(std::shared_ptr<detail::job_desk> desk, std::shared_ptr<detail::job_state> state)
      : desk_(std::move(desk)), state_(std::move(state)) {}

  job_id id() const noexcept;

  /// Asks the cluster, unless the job is known to be over.
  job_report report() const;
  future<job_report> report_async() const;
  job_status status() const;
  std::string name() const;

  /// Stops the job with nothing written by the built-in sinks, or nothing after its last snapshot.
  /// False if it is too late for that. `join` waits until it has stopped.
  bool cancel() const;
  future<bool> cancel_async() const;

  /// Ends once a streaming job has fixed where its sources start, so that it misses no later event.
  future<void> started() const;

  /// Has a streaming job take a last snapshot, show its output and close its processors, and waits
  /// for that. False if it is ending or over.
  bool suspend() const;
  future<bool> suspend_async() const;

  /// Has a streaming job go on, once a suspension that is under way is complete. False if it is
  /// ending or over.
  bool resume() const;
  future<bool> resume_async() const;

  /// Waits until every processor has been closed and the sinks show the result. Throws the job's
  /// first failure, which names the vertex and the member.
  void join() const;

  /// The same without blocking.
  future<void> finished() const;

  /// Joins, and gives what the processors of `source` emitted, in the order of their global index.
  /// That must be a vertex with no edge from it, or the pipeline's `sinks::submitter`.
  template <class T>
  std::vector<detail::owned_item<T>> collect(const vertex<T>& source) const {
    std::vector<detail::owned_item<T>> items;
    for (const auto bytes : output_of(*source.plan_))
      for (detail::iarchive in{bytes}; !in.at_end();)
        items.push_back(in.read<detail::owned_item<T>>());
    return items;
  }

private:
  std::vector<std::string_view> output_of(const detail::vertex_plan& source) const;

  std::shared_ptr<detail::job_desk> desk_;
  std::shared_ptr<detail::job_state> state_;
};

} // namespace partita
