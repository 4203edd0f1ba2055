#include "partita/processors/streams/watermarks.hpp"

#include <algorithm>

namespace partita::detail {
namespace {

using flow = wire::watermark::flow;

} // namespace

std::size_t watermark_merger::add() {
  const auto ended =
      std::ranges::find(inputs_, flow::ended, [](const input& each) { return each.mark.state; });
  const auto number = static_cast<std::size_t>(ended - inputs_.begin());
  (ended != inputs_.end() ? *ended : inputs_.emplace_back()) = {};
  return number;
}

void watermark_merger::report(std::size_t input, wire::watermark mark) {
  auto& own = inputs_.at(input);
  const bool is_idle = mark.state == flow::idle;
  own = {mark, static_cast<std::uint8_t>(is_idle && own.owed != 0 ? own.owed - 1 : 0), is_idle};
  recall(mark.time);
}

wire::watermark watermark_merger::merge() {
  auto possible = greatest_;
  auto state = flow::ended;
  bool is_waiting = false;
  for (const auto& [mark, owed, is_heard] : inputs_) {
    possible = mark.state == flow::active ? std::min(possible, mark.time) : possible;
    state = std::min(state, mark.state);
    is_waiting |= owed != 0;
  }
  if (!is_waiting) {
    released_ = std::max(released_, std::min(std::exchange(proposed_, possible), possible));
    for (auto& each : inputs_) {
      each.owed = possible > released_ && each.mark.state == flow::idle ? reports_ : 0;
      is_waiting |= each.owed != 0;
    }
    released_ = is_waiting ? released_ : std::max(released_, possible);
  }
  return {released_, is_waiting ? flow::active : state};
}

bool watermark_merger::take_round() noexcept {
  if (std::ranges::any_of(inputs_, [](const input& each) {
        return !each.is_heard && each.mark.state != flow::ended;
      }))
    return false;
  for (auto& each : inputs_)
    each.is_heard = false;
  return true;
}

} // namespace partita::detail
