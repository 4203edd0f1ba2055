#include "partita/cluster/replication/handover.hpp"

namespace partita::detail {

handover::handover(replica& copy) : copy_(copy) {
  std::ranges::copy_if(copy.chain.target, std::back_inserter(newcomers_),
                       [&](member_id who) { return !has(copy.chain.members, who); });
  start();
}

void handover::note(map_id map, std::span<const position> changed) {
  for (const auto place : changed)
    if (!pass_ || std::pair{map, cursor{place}} < *pass_)
      changed_.emplace(map, place);
}

void handover::on(const wire::receipt& receipt) {
  if (receipt.round == round_ && !is_first_)
    awaited_.erase(std::ranges::remove(awaited_, receipt.newcomer).begin(), awaited_.end());
  proceed();
}

void handover::on_link_up(member_id peer) {
  if (has(awaited_, peer))
    start();
}

void handover::proceed() {
  if (!awaited_.empty())
    return;
  if (phase_ == phase::copying || phase_ == phase::stopped)
    return send_snapshot();
  if (phase_ == phase::all_sent && copy_.unconfirmed.is_empty() && copy_.writers == 0) {
    phase_ = phase::asked;
    copy_.host.hand_over({copy_.id, copy_.chain.epoch});
  }
}

void handover::start() {
  awaited_.clear();
  changed_.clear();
  pass_.emplace();
  is_first_ = true;
  rounds_of_changes_ = 0;
  phase_ = phase::copying;
  std::ranges::copy_if(newcomers_, std::back_inserter(awaited_),
                       [&](member_id who) { return !copy_.host.is_linked_to(who); });
  if (newcomers_.empty()) {
    stop_the_chain();
    phase_ = phase::all_sent;
  }
  proceed();
}

void handover::stop_the_chain() {
  if (std::exchange(phase_, phase::stopped) == phase::copying && !copy_.unconfirmed.is_empty())
    copy_.level_next(); // which has the tail confirm
}

void handover::send_snapshot() {
  constexpr std::size_t most_rounds_of_changes = 8;
  snapshot next;
  next.is_first = std::exchange(is_first_, false);
  bool has_more = true;
  while (has_more && next.bytes < limits::move_bytes)
    has_more = add_to(next);
  // Calls would wait for all that goes with the last snapshot, so a large one is not the last.
  has_more |= phase_ == phase::copying && next.bytes > limits::last_move_bytes;
  if (!has_more || (!pass_ && ++rounds_of_changes_ > most_rounds_of_changes))
    stop_the_chain();
  if (!has_more) {
    phase_ = phase::all_sent;
    next.level = copy_.progress();
  }
  const auto header = copy_.transfer_header();
  round_ = header.round;
  awaited_ = newcomers_;
  send_in_pieces(copy_.host, {newcomers_.data(), newcomers_.size()}, header, next);
}

bool handover::add_to(snapshot& next) {
  if (!pass_) {
    if (changed_.empty())
      return false;
    const auto [map, place] = changed_.extract(changed_.begin()).value();
    next.add(copy_.stores, map, place);
    return true;
  }
  const auto& stores = copy_.stores.all();
  auto at = stores.lower_bound(pass_->first);
  if (at != stores.end() && at->first == pass_->first && pass_->second == end_of_work)
    ++at;
  if (at == stores.end()) {
    pass_.reset();
    return true;
  }
  const auto& [map, slot] = *at;
  buffer saved;
  const auto from = map == pass_->first ? pass_->second : 0;
  pass_ = {map, slot.entries->save_from(from, limits::move_bytes - next.bytes, saved)};
  next.add(map, slot.type, saved.view());
  return true;
}

} // namespace partita::detail
