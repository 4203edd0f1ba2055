#include "partita/cluster/routing/lane.hpp"

namespace partita::detail {
namespace {

call_number advanced(call_number from, std::size_t steps) {
  return call_number{std::to_underlying(from) + steps};
}

/// Leaves what is to be sent for the next tick.
class no_outlet final : public lane::outlet {
public:
  bool send(const call_ptr& /*what*/, call_number /*number*/, call_number /*floor*/) override {
    return false;
  }
};

} // namespace

void lane::drop_if(const auto& is_due, std::vector<dropped>& ended) {
  const auto before = ended.size();
  for (auto& held : window_)
    if (held.what && is_due(held))
      ended.push_back({vacate(held), held.may_have_applied()});
  raise_floor();
  no_outlet later;
  for (const auto& [what, was_sent] : std::span{ended}.subspan(before))
    if (what->holds_turn)
      end_turn(what->caller, later);
}

bool lane::may_be_overtaken() const noexcept {
  if (window_.size() != 1 || !turns_.empty() || !window_.front().is_sent)
    return false;
  const auto& only = *window_.front().what;
  return only.work.shape == wire::shape::scan && !only.holds_turn && !only.is_one_slice;
}

std::vector<const call*> lane::calls() const {
  std::vector<const call*> all;
  for (const auto& held : window_)
    if (held.what)
      all.push_back(held.what.get());
  for (const auto& turn : turns_)
    for (const auto& what : turn.second)
      all.push_back(what.get());
  return all;
}

void lane::submit(call_ptr what, outlet& out) {
  if (const auto turn = turns_.find(what->caller); turn != turns_.end() && !what->tied_to) {
    earliest_ = std::min(earliest_, what->deadline);
    turn->second.push_back(std::move(what));
    return;
  }
  if (what->holds_turn)
    turns_.try_emplace(what->caller);
  resume(std::move(what), out);
}

void lane::resume(call_ptr what, outlet& out) {
  earliest_ = std::min(earliest_, what->deadline);
  const auto number = advanced(floor_, window_.size());
  auto& added = window_.emplace_back(slot{std::move(what)});
  added.is_sent = unsent_ == 0 && out.send(added.what, number, floor_);
  if (!added.is_sent)
    ++unsent_;
}

call_ptr lane::take(call_number number) {
  auto* held = find(number);
  if (held == nullptr)
    return nullptr;
  fruitless_ticks_ = ticks_to_skip_ = 0;
  auto what = vacate(*held);
  raise_floor();
  return what;
}

void lane::end_turn(caller_id caller, outlet& out) {
  const auto turn = turns_.find(caller);
  if (turn == turns_.end())
    return;
  for (auto& waiting = turn->second; !waiting.empty();) {
    auto next = std::move(waiting.front());
    waiting.pop_front();
    const bool takes_turn = next->holds_turn;
    resume(std::move(next), out);
    if (takes_turn)
      return;
  }
  turns_.erase(turn);
}

void lane::turn_away(call_number number) {
  if (auto* held = find(number); held != nullptr && std::exchange(held->is_sent, false))
    ++unsent_;
}

std::vector<lane::dropped> lane::tick(instant now, outlet& out) {
  std::vector<dropped> late;
  if (earliest_ <= now) {
    earliest_ = instant::max();
    for (auto& turn : turns_)
      std::erase_if(turn.second, [&](const call_ptr& what) {
        return !keeps(*what, now) && (late.push_back({what, false}), true);
      });
    drop_if([&](const slot& held) { return !keeps(*held.what, now); }, late);
  }
  send_waiting(out);
  return late;
}

std::vector<lane::dropped> lane::retry_all(bool primary_is_gone) {
  fruitless_ticks_ = ticks_to_skip_ = 0;
  for (auto& held : window_) {
    if (held.what && std::exchange(held.is_sent, false)) {
      held.was_sent = true;
      if (primary_is_gone)
        ++held.primaries_outlived;
      ++unsent_;
    }
  }
  std::vector<dropped> suspects;
  drop_if([](const slot& held) { return held.primaries_outlived >= 2; }, suspects);
  return suspects;
}

std::vector<lane::dropped> lane::drop_attempted() {
  std::vector<dropped> attempted;
  drop_if([](const slot& held) { return held.may_have_applied() || held.what->tied_to; },
          attempted);
  return attempted;
}

std::vector<lane::dropped> lane::drop_attempted_slow() {
  std::vector<dropped> attempted;
  drop_if(
      [](const slot& held) {
        return held.may_have_applied() && held.what->is_slow && !held.what->is_read_only();
      },
      attempted);
  return attempted;
}

std::vector<lane::dropped> lane::drop_all() {
  std::vector<dropped> all;
  for (auto& held : window_)
    if (held.what)
      all.push_back({vacate(held), held.may_have_applied()});
  raise_floor();
  for (auto& turn : std::exchange(turns_, {}))
    for (auto& what : turn.second)
      all.push_back({std::move(what), false});
  return all;
}

lane::slot* lane::find(call_number number) noexcept {
  const auto offset = steps_between(floor_, number);
  return offset < window_.size() && window_[offset].what ? &window_[offset] : nullptr;
}

call_ptr lane::vacate(slot& held) noexcept {
  if (!held.is_sent)
    --unsent_;
  return std::move(held.what);
}

void lane::raise_floor() noexcept {
  for (; !window_.empty() && !window_.front().what; floor_ = successor(floor_))
    window_.pop_front();
}

void lane::send_waiting(outlet& out) {
  constexpr unsigned longest_pause = 40;
  if (unsent_ == 0)
    return;
  if (ticks_to_skip_ != 0) {
    --ticks_to_skip_;
    return;
  }
  ticks_to_skip_ = std::min(fruitless_ticks_++ / 2, longest_pause);
  for (std::size_t offset = 0; unsent_ != 0; ++offset) {
    auto& held = window_[offset];
    if (!held.what || held.is_sent)
      continue;
    if (!out.send(held.what, advanced(floor_, offset), floor_))
      return;
    held.is_sent = true;
    --unsent_;
  }
}

bool lane::keeps(const call& what, instant now) noexcept {
  if (what.deadline <= now)
    return false;
  earliest_ = std::min(earliest_, what.deadline);
  return true;
}

} // namespace partita::detail
