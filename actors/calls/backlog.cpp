#include "partita/actors/calls/backlog.hpp"

#include "partita/actors/calls/partition_actor.hpp"

namespace partita::detail {

void backlog::add(partition_actor& deferred) {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(deferred.is_in_backlog_, true))
    waiting_.push_back(&deferred);
  hand_on();
}

void backlog::free_slot() {
  const std::scoped_lock lock{mutex_};
  ++free_slots_;
  hand_on();
}

void backlog::hand_on() {
  for (; free_slots_ != 0 && !waiting_.empty(); waiting_.pop_front()) {
    auto& next = *waiting_.front();
    next.is_in_backlog_ = false;
    if (!next.is_deferred_.exchange(false)) // another message has hurried it
      continue;
    --free_slots_;
    next.holds_slot_ = true;
    end_turn(next);
  }
}

} // namespace partita::detail
