#include "partita/actors/calls/backlog.hpp"

#include "partita/actors/calls/courtesy.hpp"
#include "partita/actors/calls/partition_actor.hpp"

namespace partita::detail {
namespace {

struct slices_are_due {};

} // namespace

class backlog::runner final : public grid_actor<backlog*> {
public:
  runner(caf::actor_config& setup, census& living, backlog* owner)
      : grid_actor(setup, living, owner) {}

  caf::behavior make_behavior() override {
    return {
        [this](mail<slices_are_due>&) { take_turn(*state()); },
        [this](mail<stop_order>&) { quit(); },
    };
  }

private:
  /// What the slices of one turn send goes out together.
  void take_turn(backlog& owner) {
    constexpr std::chrono::microseconds turn{200};
    const auto end = owner.time_.now() + turn * static_cast<int>(has_threads(system()));
    const corked gathering{owner.links_};
    bool has_more = owner.run_next(*this);
    while (has_more && owner.time_.now() < end)
      has_more = owner.run_next(*this);
    if (owner.links_ != nullptr)
      owner.links_->flush();
    if (!has_more)
      return;
    courtesy::give_way();
    send_mail(this, slices_are_due{});
  }
};

backlog::backlog(caf::actor_system& system, census& living, std::size_t cores, timekeeper& time,
                 transport* links)
    : time_(time), links_(links) {
  while (all_.size() < cores)
    all_.push_back(spawn_quietly<runner>(system, living, this));
  idle_ = all_;
}

void backlog::add(partition_actor& deferred) {
  const std::scoped_lock lock{mutex_};
  if (all_.empty())
    return end_turn(deferred);
  deferred.is_deferred_ = true;
  if (!std::exchange(deferred.is_in_backlog_, true))
    waiting_.push_back(&deferred);
  if (!idle_.empty()) {
    send_mail(idle_.back(), slices_are_due{});
    idle_.pop_back();
  }
}

void backlog::stop() {
  const std::scoped_lock lock{mutex_};
  for (auto* each : std::exchange(waiting_, {}))
    each->leave_backlog();
  idle_.clear();
  for (const auto& each : std::exchange(all_, {}))
    send_mail(each, stop_order{});
}

bool backlog::run_next(caf::scheduled_actor& asker) {
  std::unique_lock lock{mutex_};
  if (waiting_.empty()) {
    if (!all_.empty())
      idle_.push_back(caf::actor_cast<caf::actor>(&asker));
    return false;
  }
  auto& next = *waiting_.front();
  waiting_.pop_front();
  next.is_in_backlog_ = false;
  lock.unlock();
  if (next.is_deferred_.exchange(false)) // unless another message has taken it out
    run_one_message(next, asker);
  return true;
}

} // namespace partita::detail
