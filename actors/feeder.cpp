#include "partita/actors/feeder.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

error feeder_closed() {
  return {errc::closed, "the feeder has ended, or the run that it feeds"};
}

} // namespace

hopper_core::hopper_core(const processor_context& context)
    : system(insider::host(context).maps.system()), home_(insider::host(context).maps.home()) {}

void hopper_core::end(std::optional<error> failure) {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(has_ended_, true))
    failure_ = std::move(failure);
}

void hopper_core::close() {
  std::unique_lock lock{mutex_};
  has_ended_ = true;
  const auto refused = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& each : refused)
    each->complete(feeder_closed());
}

future<void> hopper_core::add(const std::function<void()>& keep) {
  const auto room = std::make_shared<promised<void>>();
  room->home = home_;
  const std::scoped_lock lock{mutex_};
  if (size_ == 2 * limits::fed_items && !std::exchange(has_ended_, true))
    failure_ = {errc::overloaded, fmt::format("its feeder has pushed {} items with no room for "
                                              "them; wait for the future of each push",
                                              limits::fed_items)};
  if (has_ended_)
    room->complete(failure_.value_or(feeder_closed()));
  else if (keep(), ++size_; size_ < limits::fed_items)
    room->complete(std::nullopt);
  else
    waiting_.push_back(room);
  return future{room};
}

bool hopper_core::remove(const std::function<void()>& take) {
  std::unique_lock lock{mutex_};
  if (failure_)
    throw error{*failure_};
  take();
  size_ = 0;
  const bool is_last = has_ended_;
  const auto relieved = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& each : relieved)
    each->complete(std::nullopt);
  return is_last;
}

} // namespace partita::detail
