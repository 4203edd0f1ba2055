#include "partita/actors/futures/continuation_queue.hpp"

namespace partita::detail {

void continuation_queue::post(std::unique_ptr<continuation> work) {
  std::unique_lock lock{mutex_};
  if (is_closed_) {
    lock.unlock();
    return refuse(std::move(work));
  }
  queued_.push_back(std::move(work));
  if (!std::exchange(is_awake_, true))
    wake();
}

void continuation_queue::take(batch& emptied) {
  emptied.clear();
  const std::scoped_lock lock{mutex_};
  emptied.swap(queued_);
}

void continuation_queue::rest() {
  const std::scoped_lock lock{mutex_};
  is_awake_ = !queued_.empty();
  if (is_awake_)
    wake();
}

void continuation_queue::close() {
  batch left;
  {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
    left.swap(queued_);
  }
  for (auto& work : left)
    refuse(std::move(work));
}

} // namespace partita::detail
