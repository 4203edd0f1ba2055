#include "partita/actors/calls/offload_pool.hpp"

#include "partita/actors/futures/this_thread.hpp"

namespace partita::detail {
namespace {

struct work_is_queued {
  bool was_roused;
};

/// Set on a worker that is about to look at the queue, so that it can be left one task.
thread_local constinit bool is_coming_back = false;

} // namespace

class offload_pool::worker final : public grid_actor<offload_pool*> {
public:
  worker(caf::actor_config& setup, census& living, offload_pool* pool)
      : grid_actor(setup, living, pool) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<work_is_queued>& letter) {
          const on_duty working{duty::partition}; // a blocking call could wait for its own key
          if (const auto next = state()->next_for(*this, letter.content.was_roused)) {
            next->work();
            is_coming_back = true;
            next->then();
            is_coming_back = false;
            send_mail(this, work_is_queued{false});
          }
        },
        [this](mail<stop_order>&) { quit(); },
    };
  }
};

void offload_pool::post(task what) {
  const std::scoped_lock lock{mutex_};
  if (is_stopped_)
    return;
  queued_.push_back(std::move(what));
  if (!std::exchange(is_coming_back, false))
    rouse();
}

// Each worker rouses the next once it has begun. Slow tasks soon have all the threads, and quick
// ones are spared a change of thread each.
void offload_pool::rouse() {
  if (is_rousing_ || queued_.empty())
    return;
  if (idle_.empty() && all_.size() < most_threads_)
    idle_.push_back(all_.emplace_back(spawn_on_own_thread<worker>(system_, living_, this)));
  if (idle_.empty())
    return;
  is_rousing_ = true;
  send_mail(idle_.back(), work_is_queued{true});
  idle_.pop_back();
}

void offload_pool::stop() {
  const std::scoped_lock lock{mutex_};
  is_stopped_ = true;
  queued_.clear();
  idle_.clear();
  for (const auto& each : std::exchange(all_, {}))
    send_mail(each, stop_order{});
}

std::optional<offload_pool::task> offload_pool::next_for(worker& asker, bool was_roused) {
  const std::scoped_lock lock{mutex_};
  is_rousing_ &= !was_roused;
  if (queued_.empty()) {
    if (!is_stopped_)
      idle_.push_back(caf::actor_cast<caf::actor>(&asker));
    return std::nullopt;
  }
  auto next = std::move(queued_.front());
  queued_.pop_front();
  rouse();
  return next;
}

} // namespace partita::detail
