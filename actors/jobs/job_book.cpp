#include "partita/actors/jobs/job_book.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

error no_member() {
  return {errc::member_lost, "the cluster has no member that could run the job", outcome::unknown};
}

void keep(job_state& state, const wire::batch& output) {
  if (output.run.number < state.output_run)
    return;
  if (std::exchange(state.output_run, output.run.number) != output.run.number) {
    state.outputs.clear();
    state.output_bytes = 0;
  }
  state.output_bytes += output.items.size();
  check_size("output of the job", state.output_bytes, limits::job_output_bytes);
  auto& own = state.outputs[{state.edges.at(output.channel.edge).from, output.channel.from}];
  own.items += output.items;
  own.count += output.count;
}

} // namespace

std::shared_ptr<job_state> job_book::enter(std::shared_ptr<job_state> state) {
  const std::scoped_lock lock{mutex_};
  if (is_closed_)
    throw error{errc::closed, "the node has stopped"};
  if (!map_->coordinator())
    throw no_member().with(outcome::not_applied);
  if (jobs_.size() >= limits::jobs && !jobs_.contains(state->id))
    throw error{errc::overloaded,
                fmt::format("this node has {} unfinished jobs; let some end first", limits::jobs)};
  const auto id = state->id;
  return jobs_.try_emplace(id, awaited{std::move(state)}).first->second.state;
}

void job_book::watch(job_id id) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = jobs_.find(id); found != jobs_.end())
    found->second.is_watched = true;
  send_watch(id);
}

void job_book::on(member_id from, const wire::batch& output) {
  wire::credit answer{output.run, output.channel};
  try {
    const std::scoped_lock lock{mutex_};
    if (const auto found = jobs_.find(output.run.job);
        found != jobs_.end() && !found->second.state->edges.empty())
      keep(*found->second.state, output);
  } catch (const error& refusal) {
    answer.failure = refusal;
  }
  out_.send(from, answer);
}

std::shared_ptr<promised<void>> job_book::await(job_state& state, milestone is_reached) {
  const auto end = std::make_shared<promised<void>>();
  end->home = state.home;
  std::unique_lock lock{mutex_};
  if (const auto found = jobs_.find(state.id);
      found != jobs_.end() && found->second.state.get() == &state) {
    found->second.waiters.push_back({std::move(is_reached), end});
    if (found->second.is_watched)
      send_watch(state.id);
    return end;
  }
  lock.unlock();
  hand_to_the_end(state, {std::move(is_reached), end});
  return end;
}

void job_book::hand_to_the_end(job_state& state, waiter left) {
  state.when_done(nullptr, [&state, left = std::move(left)] {
    const error too_late{errc::invalid_argument, "the job is over"};
    left.end->complete(left.is_reached(state.report)
                           ? std::nullopt
                           : std::optional{state.failure().value_or(too_late)});
  });
}

void job_book::on(const wire::job_news& news) {
  const auto& report = news.report;
  std::unique_lock lock{mutex_};
  const auto found = jobs_.find(report.id);
  if (found == jobs_.end())
    return;
  if (is_over(report.status)) {
    auto ended = std::move(jobs_.extract(found).mapped());
    lock.unlock();
    if (news.has_record())
      ended.state->report = report;
    return end(ended, report.failure);
  }
  std::vector<std::shared_ptr<promised<void>>> reached;
  std::erase_if(found->second.waiters, [&](const waiter& each) {
    return each.is_reached(report) && (reached.push_back(each.end), true);
  });
  lock.unlock();
  for (const auto& each : reached)
    each->complete(std::nullopt);
}

void job_book::end(awaited& job, const std::optional<error>& failure) {
  for (auto& each : job.waiters)
    hand_to_the_end(*job.state, std::move(each));
  job.state->complete(failure);
}

void job_book::follow(map_version map) {
  std::unique_lock lock{mutex_};
  const auto before = std::exchange(map_, std::move(map));
  const auto coordinator = map_->coordinator();
  if (!coordinator) {
    lock.unlock();
    return give_up(std::nullopt, no_member());
  }
  if (before &&
      (before->coordinator() != coordinator || !map_->has_stayed(*coordinator, before->version) ||
       !map_->has_stayed(self_, before->version)))
    send_watches();
}

void job_book::on_link_up(member_id peer) {
  const std::scoped_lock lock{mutex_};
  if (map_->coordinator() == peer)
    send_watches();
}

void job_book::give_up(std::optional<job_id> only, const error& why) {
  std::vector<awaited> struck;
  std::unique_lock lock{mutex_};
  std::erase_if(jobs_, [&](const auto& each) {
    return only.value_or(each.first) == each.first && (struck.push_back(each.second), true);
  });
  lock.unlock();
  for (auto& job : struck)
    end(job, why);
}

void job_book::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& each : jobs_) {
    auto& text = found.emplace_back("a job coordinated by " +
                                    map_->name_of(map_->coordinator().value_or(member_id{})));
    for (const auto& vertex : each.second.state->plan.vertices())
      text += ", vertex " + in_quotes(vertex->name);
  }
}

void job_book::close() {
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  lock.unlock();
  give_up(std::nullopt, {errc::closed, "the node stopped during the job", outcome::unknown});
}

void job_book::send_watch(job_id id) const {
  if (const auto coordinator = map_->coordinator(); coordinator && map_->is_present(self_))
    out_.send(*coordinator, wire::watch_job{id, map_->version});
}

void job_book::send_watches() const {
  for (const auto& [id, job] : jobs_)
    if (job.is_watched)
      send_watch(id);
}

} // namespace partita::detail
