#include "partita/actors/job.hpp"

#include "partita/actors/jobs/job_state.hpp"
#include "partita/processors/jobs/task_graph.hpp"

#include <algorithm>

namespace partita {
namespace {

bool is_known_to_be_over(const detail::job_state& state) {
  return state.is_done() && is_over(state.report.status);
}

} // namespace

job_id job::id() const noexcept {
  return state_->id;
}

job_report job::report() const {
  return report_async().get();
}

job_status job::status() const {
  return report().status;
}

std::string job::name() const {
  return state_->name.empty() ? report().name : state_->name;
}

bool job::cancel() const {
  return cancel_async().get();
}

future<void> job::started() const {
  return desk_->started(state_);
}

bool job::suspend() const {
  return suspend_async().get();
}

future<bool> job::suspend_async() const {
  return desk_->suspend(id());
}

bool job::resume() const {
  return resume_async().get();
}

future<bool> job::resume_async() const {
  return desk_->resume(id());
}

void job::join() const {
  finished().get();
}

future<void> job::finished() const {
  return future<void>{state_};
}

future<job_report> job::report_async() const {
  return is_known_to_be_over(*state_) ? detail::known(state_->home, state_->report)
                                      : desk_->report(id());
}

future<bool> job::cancel_async() const {
  return is_known_to_be_over(*state_)
             ? detail::known(state_->home, state_->report.status == job_status::cancelled)
             : desk_->cancel(id());
}

std::vector<std::string_view> job::output_of(const detail::vertex_plan& source) const {
  const auto index = state_->plan.find(source);
  if (!index)
    detail::refuse_vertex(source.name, "is not in a graph that this handle was submitted with");
  join();
  if (std::ranges::none_of(state_->edges, [&](const wire::edge& edge) {
        return edge.from == *index && edge.is_output();
      }))
    detail::refuse_vertex(source.name, "has an edge from it, so its items do not come here");
  std::vector<std::string_view> chunks;
  std::size_t count = 0;
  for (const auto& [origin, output] : state_->outputs) {
    if (origin.first == *index && state_->output_run == state_->report.committed_run) {
      chunks.emplace_back(output.items);
      count += output.count;
    }
  }
  if (count != state_->report.vertices.at(*index).emitted)
    throw error{errc::member_lost,
                "the job has completed while this node was away, and without sending it the items",
                outcome::unknown};
  return chunks;
}

} // namespace partita
