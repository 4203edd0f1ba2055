#include "partita/actors/runtime/grid_actor.hpp"

namespace partita::detail {

void census::enter() {
  const std::scoped_lock lock{mutex_};
  ++count_;
}

void census::leave() {
  const std::scoped_lock lock{mutex_};
  if (--count_ == 0)
    emptied_.notify_all();
}

std::size_t census::size() const {
  const std::scoped_lock lock{mutex_};
  return count_;
}

void census::wait_until_empty() {
  std::unique_lock lock{mutex_};
  emptied_.wait(lock, [&] { return count_ == 0; });
}

} // namespace partita::detail
