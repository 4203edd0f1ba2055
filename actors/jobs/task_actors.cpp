#include "partita/actors/jobs/task_actors.hpp"

#include "partita/actors/calls/courtesy.hpp"
#include "partita/actors/futures/this_thread.hpp"

namespace partita::detail {
namespace {

class task_actor final : public grid_actor<job_task> {
public:
  task_actor(caf::actor_config& setup, census& living, const job_site& site, task_plan* plan,
             caf::actor member, duty manner)
      : grid_actor(setup, living, site, std::move(*plan),
                   task_host{reminder(this),
                             [this](std::chrono::nanoseconds delay) {
                               send_mail_later(*this, delay, task_event{task_order::wake});
                             },
                             [this](task_report report) { tell(std::move(report)); }}),
        member_(std::move(member)),
        duty_(manner) {}

  caf::behavior make_behavior() override {
    return {[this](mail<task_event>& event) {
      const auto* order = std::get_if<task_order>(&event.content);
      has_had_a_turn_ = order != nullptr && *order == task_order::turn;
      const on_duty working{duty_};
      state().on(std::move(event.content));
      if (has_had_a_turn_)
        courtesy::give_way();
    }};
  }

  /// It gives its worker up after each turn, although its mailbox is not empty.
  resume_result resume(caf::execution_unit* worker, std::size_t /*most_messages*/) override {
    auto outcome = resume_later;
    for (has_had_a_turn_ = false; outcome == resume_later && !has_had_a_turn_;)
      outcome = grid_actor::resume(worker, 1);
    return outcome;
  }

private:
  /// A call may end after its task has, and must not keep that alive.
  static std::function<void(task_event)> reminder(caf::abstract_actor* self) {
    return [weak = caf::weak_actor_ptr{caf::actor_control_block::from(self)}](task_event event) {
      if (const auto alive = weak.lock())
        send_mail(alive, std::move(event));
    };
  }

  void tell(task_report report) {
    if (report.what == task_report::kind::closed)
      quit();
    send_mail(member_, std::move(report));
  }

  caf::actor member_;
  duty duty_;
  bool has_had_a_turn_ = false;
};

} // namespace

job_member::task_handle task_actors::spawn(caf::actor_system& system, census& living,
                                           const job_site& site, task_plan plan,
                                           const caf::actor& member) {
  const auto id = plan.id;
  const auto count = plan.parts.size();
  const bool blocks = std::ranges::any_of(
      plan.parts, [](const task_plan::part& each) { return each.processor->is_blocking(); });
  auto task = blocks
                  ? spawn_on_own_thread<task_actor>(system, living, site, &plan, member, duty::none)
                  : spawn_quietly<task_actor>(system, living, site, &plan, member, duty::shared);
  const std::scoped_lock lock{mutex_};
  tasks_[id] = {task, count};
  return [task = std::move(task)](task_event event) { send_mail(task, std::move(event)); };
}

void task_actors::forget(const task_id& id) {
  const std::scoped_lock lock{mutex_};
  tasks_.erase(id);
}

void task_actors::tell(const task_id& id, task_event event) const {
  const std::shared_lock lock{mutex_};
  if (const auto found = tasks_.find(id); found != tasks_.end())
    send_mail(found->second.actor, std::move(event));
}

std::size_t task_actors::processors() const {
  const std::shared_lock lock{mutex_};
  std::size_t count = 0;
  for (const auto& each : tasks_)
    count += each.second.processors;
  return count;
}

} // namespace partita::detail
