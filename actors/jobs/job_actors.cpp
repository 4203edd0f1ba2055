#include "partita/actors/jobs/job_actors.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/cluster/jobs/coordinator.hpp"
#include "partita/cluster/jobs/job_member.hpp"

namespace partita::detail {
namespace {

void hand_over(auto& protocol, const job_mail& letter) {
  std::visit(
      [&](const auto& message) {
        if constexpr (requires { protocol.on(letter.from, message); })
          protocol.on(letter.from, message);
      },
      letter.message);
}

class coordinator_actor final : public grid_actor<job_coordinator> {
public:
  coordinator_actor(caf::actor_config& setup, census& living, const job_site& site,
                    std::function<partition_table()> table, std::size_t default_parallelism,
                    std::uint64_t seed)
      : grid_actor(setup, living, site, std::move(table), default_parallelism, seed) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<job_mail>& letter) { hand_over(state(), letter.content); },
        [this](mail<member_loss>& loss) { state().on_lost(loss.content.who, loss.content.why); },
        [this](mail<stop_order>&) {
          state().stop();
          quit();
        },
    };
  }
};

class task_actor final : public grid_actor<job_task> {
public:
  task_actor(caf::actor_config& setup, census& living, const job_site& site, task_plan* plan,
             caf::actor member, duty manner)
      : grid_actor(setup, living, site, std::move(*plan), reminder(this)),
        member_(std::move(member)),
        duty_(manner) {}

  caf::behavior make_behavior() override {
    return {[this](mail<task_event>& event) {
      const on_duty working{duty_};
      auto report = state().on(event.content);
      if (!report)
        return;
      if (report->is_closed)
        quit();
      send_mail(member_, std::move(*report));
    }};
  }

private:
  /// A call may end after its task has, and must not keep that alive.
  static std::function<void(task_event)> reminder(caf::abstract_actor* self) {
    return [weak = caf::weak_actor_ptr{caf::actor_control_block::from(self)}](task_event event) {
      if (const auto alive = weak.lock())
        send_mail(alive, std::move(event));
    };
  }

  caf::actor member_;
  duty duty_;
};

class member_actor final : public grid_actor<job_member> {
public:
  member_actor(caf::actor_config& setup, census& living, const job_site& site)
      : grid_actor(setup, living, site, [this, &living, site](task_plan plan) {
          return spawn_task(living, site, std::move(plan));
        }) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<job_mail>& letter) {
          if (!is_stopping_)
            hand_over(state(), letter.content);
        },
        [this](mail<member_loss>& loss) { state().on_lost(loss.content.who, loss.content.why); },
        [this](mail<task_report>& report) {
          state().on(report.content);
          quit_if_stopped();
        },
        [this](mail<stop_order>&) {
          is_stopping_ = true;
          state().stop();
          quit_if_stopped();
        },
    };
  }

private:
  job_member::task_handle spawn_task(census& living, const job_site& site, task_plan plan) {
    const auto self = caf::actor_cast<caf::actor>(this);
    auto task =
        plan.processor->is_blocking()
            ? spawn_on_own_thread<task_actor>(system(), living, site, &plan, self, duty::none)
            : spawn_quietly<task_actor>(system(), living, site, &plan, self, duty::shared);
    return [task = std::move(task)](task_event event) { send_mail(task, std::move(event)); };
  }

  void quit_if_stopped() {
    if (is_stopping_ && state().is_idle())
      quit();
  }

  bool is_stopping_ = false;
};

} // namespace

caf::actor spawn_coordinator(caf::actor_system& system, census& living, const job_site& site,
                             std::function<partition_table()> table,
                             std::size_t default_parallelism, std::uint64_t seed) {
  return spawn_quietly<coordinator_actor>(system, living, site, std::move(table),
                                          default_parallelism, seed);
}

caf::actor spawn_member(caf::actor_system& system, census& living, const job_site& site) {
  return spawn_quietly<member_actor>(system, living, site);
}

} // namespace partita::detail
