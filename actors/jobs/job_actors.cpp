#include "partita/actors/jobs/job_actors.hpp"

#include "partita/actors/jobs/ledger_map.hpp"
#include "partita/cluster/jobs/coordinator.hpp"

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

class coordinator_actor final : public grid_actor<job_coordinator>, private job_ledger {
public:
  coordinator_actor(caf::actor_config& setup, census& living, const job_site& site,
                    std::size_t default_parallelism, std::uint64_t seed)
      : grid_actor(setup, living, site, static_cast<job_ledger&>(*this), default_parallelism, seed),
        records_(site.maps, true) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<job_mail>& letter) { hand_over(state(), letter.content); },
        [this](mail<map_version>& map) { state().follow(std::move(map.content)); },
        [this](mail<link_change>& link) {
          const auto [peer, is_up] = link.content;
          is_up ? state().on_link_up(peer) : state().on_link_down(peer);
        },
        [](mail<timer>& due) { due.content.then(); },
        [this](mail<stop_order>&) {
          state().stop();
          quit();
        },
    };
  }

private:
  struct timer {
    std::function<void()> then;
  };

  void after(std::chrono::nanoseconds delay, std::function<void()> then) override {
    send_mail_later(*this, delay, timer{std::move(then)});
  }

  void amend(job_id id, amendment change, std::function<void(result<job_record>)> then) override {
    answer(future{records_.amend(id, std::move(change))}, then);
  }

  void list(std::function<void(result<std::vector<job_record>>)> then) override {
    answer(records_.list(), then);
  }

  template <class R>
  void answer(const future<R>& call, const std::function<void(result<R>)>& then) {
    call.then(
        this, [then](R value) { then(std::move(value)); },
        [then](const error& failure) { then(failure); });
  }

  ledger_map records_;
};

class member_actor final : public grid_actor<job_member> {
public:
  member_actor(caf::actor_config& setup, census& living, const job_site& site, task_actors* tasks)
      : grid_actor(setup, living, site,
                   [this, &living, site, tasks](task_plan plan) {
                     remind_of_progress();
                     return tasks->spawn(system(), living, site, std::move(plan),
                                         caf::actor_cast<caf::actor>(this));
                   }),
        tasks_(*tasks) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<job_mail>& letter) {
          if (!is_stopping_)
            hand_over(state(), letter.content);
        },
        [this](mail<map_version>& map) { state().follow(std::move(map.content)); },
        [this](mail<link_change>& link) {
          if (!link.content.is_up)
            state().on_link_down(link.content.peer);
        },
        [this](mail<task_report>& report) {
          if (report.content.what == task_report::kind::closed)
            tasks_.forget(report.content.id);
          state().on(report.content);
          quit_if_stopped();
        },
        [this](mail<progress_due>&) {
          is_progress_due_ = false;
          state().report_progress();
          if (!state().is_idle())
            remind_of_progress();
        },
        [this](mail<stop_order>&) {
          is_stopping_ = true;
          state().stop();
          quit_if_stopped();
        },
    };
  }

private:
  struct progress_due {};

  void remind_of_progress() {
    if (!std::exchange(is_progress_due_, true))
      send_mail_later(*this, std::chrono::milliseconds{100}, progress_due{});
  }

  void quit_if_stopped() {
    if (is_stopping_ && state().is_idle())
      quit();
  }

  task_actors& tasks_;
  bool is_progress_due_ = false;
  bool is_stopping_ = false;
};

} // namespace

caf::actor spawn_coordinator(caf::actor_system& system, census& living, const job_site& site,
                             std::size_t default_parallelism, std::uint64_t seed) {
  return spawn_quietly<coordinator_actor>(system, living, site, default_parallelism, seed);
}

caf::actor spawn_member(caf::actor_system& system, census& living, const job_site& site,
                        task_actors& tasks) {
  return spawn_quietly<member_actor>(system, living, site, &tasks);
}

} // namespace partita::detail
