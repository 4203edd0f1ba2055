#include "partita/actors/calls/offload_pool.hpp"

#include "partita/actors/futures/this_thread.hpp"

namespace partita::detail {
namespace {

struct work_is_queued {};

} // namespace

class offload_pool::worker final : public grid_actor<offload_pool*> {
public:
  worker(caf::actor_config& setup, census& living, offload_pool* pool)
      : grid_actor(setup, living, pool) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<work_is_queued>&) {
          const on_duty working{duty::partition}; // a blocking call could wait for its own key
          if (const auto work = state()->next_for(caf::actor_cast<caf::actor>(this))) {
            work();
            send_mail(this, work_is_queued{});
          }
        },
        [this](mail<stop_order>&) { quit(); },
    };
  }
};

void offload_pool::post(std::function<void()> work) {
  const std::scoped_lock lock{mutex_};
  if (is_stopped_)
    return;
  queued_.push_back(std::move(work));
  if (idle_.empty() && all_.size() < most_threads_)
    idle_.push_back(all_.emplace_back(spawn_on_own_thread<worker>(system_, living_, this)));
  if (!idle_.empty()) {
    send_mail(idle_.back(), work_is_queued{});
    idle_.pop_back();
  }
}

void offload_pool::stop() {
  const std::scoped_lock lock{mutex_};
  is_stopped_ = true;
  queued_.clear();
  idle_.clear();
  for (const auto& each : std::exchange(all_, {}))
    send_mail(each, stop_order{});
}

std::function<void()> offload_pool::next_for(const caf::actor& asker) {
  const std::scoped_lock lock{mutex_};
  if (queued_.empty()) {
    if (!is_stopped_)
      idle_.push_back(asker);
    return {};
  }
  auto work = std::move(queued_.front());
  queued_.pop_front();
  return work;
}

} // namespace partita::detail
