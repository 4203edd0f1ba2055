#include "partita/harness/sim/test_system.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/actors/node.hpp"
#include "partita/actors/runtime/grid_actor.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

bool has_ended(const caf::scheduled_actor& actor) {
  return actor.getf(caf::abstract_actor::is_cleaned_up_flag);
}

caf::scheduled_actor& actor_of(caf::resumable* job) {
  return static_cast<caf::scheduled_actor&>(*job); // only brokers and their like are anything else
}

} // namespace

test_system::configuration::configuration(const harness::options& settings) {
  if (settings.configure)
    settings.configure(*this);
  set("scheduler.policy", caf::atom("testing"));
  configure(*this);
}

void test_system::worker::exec_later(caf::resumable* job) {
  actor_of(job).home_system().scheduler().enqueue(job);
}

test_system::test_system(const harness::options& settings)
    : settings_(settings),
      scheduler_(static_cast<caf::scheduler::test_coordinator&>(system_.scheduler())) {
  system_.await_actors_before_shutdown(false);
}

std::optional<std::string> test_system::take_turn(chance& choices) {
  const on_duty working{duty::shared};
  if (is_dead_) {
    for (const auto& known : std::exchange(users_, {}))
      if (const auto alive = known.second.address.lock())
        end(static_cast<caf::scheduled_actor&>(*alive->get()));
    scheduler_.clock().cancel_all();
  }
  auto& jobs = scheduler_.jobs;
  if (jobs.empty())
    return std::nullopt;
  std::swap(jobs[choices.below(jobs.size())], jobs.back());
  auto& actor = actor_of(jobs.back());
  const caf::strong_actor_ptr held_by_the_scheduler{actor.ctrl(), false};
  jobs.pop_back();
  return has_ended(actor) ? std::nullopt : run(actor);
}

instant test_system::next_timeout() const noexcept {
  const auto& schedule = scheduler_.clock().schedule();
  return schedule.empty() || is_dead_ ? instant::max() : schedule.begin()->first;
}

std::optional<std::string> test_system::run(caf::scheduled_actor& actor) {
  std::optional<std::string> text;
  if (std::string_view{actor.name()} != grid_actor_name) {
    if (is_dead_)
      return end(actor), std::nullopt;
    const auto [known, is_new] =
        users_.try_emplace(actor.id(), user_actor{users_seen_, actor.ctrl()});
    users_seen_ += is_new ? 1 : 0;
    text = fmt::format("actor {} ({}) {}", known->second.number, actor.name(),
                       is_new ? "starts" : "runs");
  }
  if (actor.resume(&worker_, 1) == caf::resumable::resume_later) {
    intrusive_ptr_add_ref(actor.ctrl());
    scheduler_.jobs.push_back(&actor);
  }
  if (text && has_ended(actor)) {
    users_.erase(actor.id());
    *text += actor.fail_state() ? " and fails: " + system_.render(actor.fail_state()) : " and ends";
  }
  return text;
}

void test_system::end(caf::scheduled_actor& actor) {
  if (has_ended(actor))
    return;
  actor.context(&worker_);
  actor.quit(caf::exit_reason::kill);
  actor.finalize();
}

} // namespace partita::detail
