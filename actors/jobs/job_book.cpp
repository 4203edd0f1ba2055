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
    const auto members = cluster_.get()->members();
    if (members.empty())
      throw error{errc::member_lost, "the cluster has no member that could run the job"};
    state->coordinator = members.front();
    jobs_.emplace(id, state);
    lock.unlock();
    out_.send(members.front().id, std::move(message));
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

void job_book::on_lost(member_id who, const error& why) {
  fail(who, why.within("the coordinator"));
}

void job_book::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& each : jobs_) {
    auto& text = found.emplace_back("a job coordinated by " + to_string(each.second->coordinator));
    for (const auto& vertex : each.second->vertices)
      text += ", vertex " + in_quotes(vertex->name);
  }
}

void job_book::close() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  lock.unlock();
  fail(std::nullopt, {errc::closed, "the node stopped during the job", outcome::unknown});
}

void job_book::fail(std::optional<member_id> coordinator, const error& why) {
  std::vector<std::shared_ptr<job_state>> struck;
  std::unique_lock lock{mutex_};
  std::erase_if(jobs_, [&](const auto& each) {
    const bool is_struck = !coordinator || each.second->coordinator.id == *coordinator;
    return is_struck && (struck.push_back(each.second), true);
  });
  lock.unlock();
  for (const auto& state : struck)
    state->complete(why);
}

} // namespace partita::detail
