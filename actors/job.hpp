#pragma once

#include "partita/actors/future.hpp"
#include "partita/processors/jobs/dag.hpp"

namespace partita {
namespace detail {

/// What a node holds of a job that it waits for. Nothing changes it once it is done.
class job_state final : public promised<void> {
public:
  /// The items of one processor.
  struct output {
    std::string items;
    std::size_t count = 0;
  };

  job_id id{};
  std::string name;
  /// Set once it is done.
  job_report report;

  /// Empty unless this node has submitted it.
  blueprint plan;
  std::vector<wire::edge> edges;
  /// By vertex and global index, from the latest run that has sent any.
  std::map<std::pair<std::uint32_t, std::uint32_t>, output> outputs;
  std::uint64_t output_run = 0;
  std::size_t output_bytes = 0;
};

/// A node, as far as the handle of a job goes.
class job_desk {
public:
  virtual future<job_report> report(job_id id) = 0;
  virtual future<bool> cancel(job_id id) = 0;
  virtual future<void> started(const std::shared_ptr<job_state>& state) = 0;
  virtual future<bool> suspend(const std::shared_ptr<job_state>& state) = 0;
  virtual future<bool> resume(job_id id) = 0;

protected:
  ~job_desk() = default;
};

} // namespace detail

/// A handle to a job that has been submitted. Any thread may use it, and dropping it does nothing
/// to the job.
class job {
public:
  job(std::shared_ptr<detail::job_desk> desk, std::shared_ptr<detail::job_state> state)
      : desk_(std::move(desk)), state_(std::move(state)) {}

  job_id id() const noexcept { return state_->id; }

  /// Asks the cluster, unless the job is known to be over.
  job_report report() const { return report_async().get(); }
  future<job_report> report_async() const;
  job_status status() const { return report().status; }
  std::string name() const { return state_->name.empty() ? report().name : state_->name; }

  /// Stops the job with nothing written by the built-in sinks, or nothing after its last snapshot.
  /// False if it is too late for that. `join` waits until it has stopped.
  bool cancel() const { return cancel_async().get(); }
  future<bool> cancel_async() const;

  /// Ends once a streaming job has fixed where its sources start, so that it misses no later event.
  future<void> started() const { return desk_->started(state_); }

  /// Has a streaming job take a last snapshot, show its output and close its processors, and waits
  /// for that. False if it ends first.
  bool suspend() const { return suspend_async().get(); }
  future<bool> suspend_async() const { return desk_->suspend(state_); }

  /// Has a suspended job go on. False unless it is then running.
  bool resume() const { return resume_async().get(); }
  future<bool> resume_async() const { return desk_->resume(id()); }

  /// Waits until every processor has been closed and the sinks show the result. Throws the job's
  /// first failure, which names the vertex and the member.
  void join() const { finished().get(); }

  /// The same without blocking.
  future<void> finished() const { return future<void>{state_}; }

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
