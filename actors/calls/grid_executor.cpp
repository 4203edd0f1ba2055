#include "partita/actors/calls/grid_executor.hpp"

namespace partita::detail {
namespace {

struct wake_up {};

} // namespace

class grid_executor::actor final : public grid_actor<std::shared_ptr<grid_executor>> {
public:
  actor(caf::actor_config& setup, census& living, std::shared_ptr<grid_executor> queue)
      : grid_actor(setup, living, std::move(queue)) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<wake_up>&) { state()->run_queued(); },
        [this](mail<stop_order>&) {
          state()->close();
          quit();
        },
    };
  }
};

std::shared_ptr<grid_executor> grid_executor::spawn(caf::actor_system& system, census& living,
                                                    std::shared_ptr<admission> in_flight,
                                                    std::shared_ptr<timekeeper> time,
                                                    std::shared_ptr<transport> links) {
  auto made = std::make_shared<grid_executor>();
  made->in_flight_ = std::move(in_flight);
  made->time_ = std::move(time);
  made->links_ = std::move(links);
  made->actor_ = spawn_quietly<actor>(system, living, made);
  return made;
}

void grid_executor::post(std::unique_ptr<continuation> work) {
  in_flight_->enter_continuation();
  continuation_queue::post(std::move(work));
}

void grid_executor::before_sleep(const completion& awaited) {
  if (links_)
    links_->flush_gathered(); // the call must not wait for others to go with
  time_->before_sleep([&] { return awaited.is_done(); }, instant::max());
}

void grid_executor::stop() {
  send_mail(actor_, stop_order{});
}

void grid_executor::run_queued() {
  take(running_);
  for (auto& work : running_)
    run(std::move(work));
  rest();
}

void grid_executor::wake() {
  send_mail(actor_, wake_up{});
}

void grid_executor::run(std::unique_ptr<continuation> work) {
  in_flight_->leave_continuation();
  const on_duty resuming{duty::continuation};
  work->run();
}

} // namespace partita::detail
