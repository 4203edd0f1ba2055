#include "partita/actors/jobs/job_book.hpp"

#include "partita/cluster/jobs/opened.hpp"

#include <fmt/format.h>

namespace partita::detail {

job job_book::submit(const dag& graph, job_id id, std::shared_ptr<executor> home) {
  const auto state = std::make_shared<job_state>();
  state->home = std::move(home);
  wire::submit_job message{id, {}};
  for (const auto& vertex : graph.vertices()) {
    state->vertices.push_back(vertex);
    message.vertices.push_back(*vertex);
  }
  try {
    checked_size("job's graph", message, limits::value_bytes);
    std::unique_lock lock{mutex_};
    if (is_closed_)
      throw error{errc::closed, "the node has stopped"};
    if (jobs_.size() >= limits::jobs)
      throw error{
          errc::overloaded,
          fmt::format("this node has {} unfinished jobs; let some end first", limits::jobs)};
    jobs_.emplace(id, state);
    const auto coordinator = coordinator_;
    lock.unlock();
    out_.send(coordinator, std::move(message));
  } catch (const error& refusal) {
    state->complete(refusal);
  }
  return job{state};
}

void job_book::on(member_id from, const wire::job_output& output) {
  wire::output_taken answer{output.job, output.vertex, output.global_index, std::nullopt};
  try {
    const std::scoped_lock lock{mutex_};
    const auto found = jobs_.find(output.job);
    if (found == jobs_.end())
      throw error{errc::closed, "its submitter has given the job up"};
    auto& state = *found->second;
    state.output_bytes += output.items.size();
    check_size("output of the job", state.output_bytes, limits::job_output_bytes);
    state.output[{output.vertex, output.global_index}] += output.items;
  } catch (const error& refusal) {
    answer.failure = refusal;
  }
  out_.send(from, answer);
}

void job_book::on(member_id /*from*/, const wire::job_finished& finished) {
  std::unique_lock lock{mutex_};
  const auto ended = jobs_.extract(finished.job);
  lock.unlock();
  if (ended)
    ended.mapped()->complete(finished.failure);
}

void job_book::on_new_coordinator(member_id coordinator) {
  std::unique_lock lock{mutex_};
  const auto& old = *table_.find(std::exchange(coordinator_, coordinator));
  fail_all(std::move(lock), lost_during_job(old).within("the coordinator"));
}

void job_book::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& each : jobs_) {
    auto& text =
        found.emplace_back("a job coordinated by " + to_string(*table_.find(coordinator_)));
    for (const auto& vertex : each.second->vertices)
      text += ", vertex " + in_quotes(vertex->name);
  }
}

void job_book::close() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  fail_all(std::move(lock), {errc::closed, "the node stopped during the job", outcome::unknown});
}

void job_book::fail_all(std::unique_lock<std::mutex> lock, const error& why) {
  const auto all = std::exchange(jobs_, {});
  lock.unlock();
  for (const auto& each : all)
    each.second->complete(why);
}

} // namespace partita::detail
