#include "partita/cluster/store/expiry.hpp"

#include <functional>

namespace partita::detail {

void expiry::attach(const map_options& options, agenda* told) noexcept {
  agenda_ = told;
  life_ = bounded(options.life);
  idle_limit_ = bounded(options.idle_limit);
  has_defaults_ = life_.count() != 0 || idle_limit_.count() != 0;
}

lifetime expiry::fresh(call_scope& call) const {
  lifetime made{.idle_limit = idle_limit_};
  if (life_.count() != 0)
    made.end = call.time() + life_;
  if (made.has_idle_limit())
    made.used = call.time();
  return made;
}

void expiry::set(std::uint32_t number, const lifetime& life) {
  if (number >= lives_.size()) {
    if (life.is_endless())
      return;
    lives_.resize(number + 1);
  }
  if (std::exchange(lives_[number], life).due() > life.due())
    remind(number);
}

void expiry::erase(std::uint32_t number, std::uint32_t last) {
  if (number >= lives_.size())
    return;
  const auto moved = of(last);
  lives_[number] = {};
  lives_.resize(std::min<std::size_t>(lives_.size(), last));
  if (number != last)
    set(number, moved);
  if (4 * lives_.size() < lives_.capacity())
    lives_.shrink_to_fit();
  if (lives_.empty())
    heap_ = decltype(heap_){};
}

maybe_row expiry::take_due(timestamp now) {
  while (next_due() <= now) {
    std::ranges::pop_heap(heap_, std::greater{});
    const auto number = heap_.back().second;
    heap_.pop_back();
    if (of(number).due() <= now)
      return number;
    if (!of(number).is_endless())
      remind(number);
  }
  return {};
}

void expiry::remind(std::uint32_t number) {
  constexpr std::size_t spare = 16;
  const auto due = lives_[number].due();
  if (agenda_ != nullptr)
    agenda_->earliest = std::min(agenda_->earliest, due);
  if (heap_.size() < 2 * lives_.size() + spare) {
    heap_.emplace_back(due, number);
    std::ranges::push_heap(heap_, std::greater{});
    return;
  }
  heap_ = decltype(heap_){};
  for (std::uint32_t each = 0; each < lives_.size(); ++each)
    if (!lives_[each].is_endless())
      heap_.emplace_back(lives_[each].due(), each);
  std::ranges::make_heap(heap_, std::greater{});
}

} // namespace partita::detail
