#include "partita/cluster/replication/partition.hpp"

namespace partita::detail {

void partition::seat::enter(const chain& now) {
  copy.enter(now);
  if (!has(now.members, copy.host.self()))
    role.emplace<newcomer>(copy);
  else if (now.primary() != copy.host.self())
    role.emplace<backup>(copy);
  else if (!std::holds_alternative<primary>(role))
    role.emplace<primary>(copy);
  // What was under way in the old epoch may have been refused.
  if (!copy.unconfirmed.is_empty())
    copy.level_next();
  if (auto* head = std::get_if<primary>(&role))
    head->on_new_epoch();
}

template <class Message>
void partition::give(const Message& content, const wire::message& whole, live_operation* live) {
  constexpr bool is_request = std::is_same_v<Message, wire::request>;
  auto needed = content.epoch;
  if constexpr (is_request)
    needed = std::max(needed, content.ticket.registration);
  if constexpr (requires { content.maps; })
    needed = std::max(needed, content.maps);
  if (needed > epoch_)
    return keep_for_later(whole);
  auto* held = seat_for(content.chain.family);
  if (held != nullptr && held->copy.chain.epoch != content.epoch)
    held = nullptr;

  if constexpr (is_request) {
    if (auto* head = held != nullptr ? std::get_if<primary>(&held->role) : nullptr)
      head->on(content, live);
    else
      refuse(content);
  } else if (held != nullptr) {
    if constexpr (std::is_same_v<Message, wire::confirmation>)
      held->copy.unconfirmed.confirm(content.sequence);
    if constexpr (std::is_same_v<Message, wire::divergence>) {
      if (held->copy.next() == content.backup)
        held->copy.level_next();
    }
    std::visit(
        [&](auto& role) {
          if constexpr (requires { role.on(content); })
            role.on(content);
        },
        held->role);
  }
}

void partition::handle(const wire::message& message, live_operation* live) {
  catch_up();
  std::visit(
      [&](const auto& content) {
        if constexpr (requires { content.epoch; })
          give(content, message, live);
      },
      message);
}

void partition::on_link_up(member_id peer) {
  catch_up();
  for (auto& [kin, held] : seats_) {
    if (has(held.copy.chain.members, peer) && held.copy.next())
      held.copy.level_next();
    if (auto* head = std::get_if<primary>(&held.role))
      head->on_link_up(peer);
    if (auto* behind = std::get_if<backup>(&held.role))
      behind->on_link_up(peer);
  }
}

void partition::on_wake() {
  catch_up();
  for (auto& [kin, held] : seats_)
    if (auto* head = std::get_if<primary>(&held.role))
      head->on_wake();
}

void partition::make_room(map_id map) {
  catch_up();
  if (const auto defined = map_->maps.find(map); defined != map_->maps.end())
    if (auto* head = primary_for(defined->second.family()))
      head->make_room(map);
}

primary* partition::primary_for(family kin) {
  catch_up();
  return known_primary(kin);
}

primary* partition::known_primary(family kin) {
  auto* held = seat_for(kin);
  return held != nullptr ? std::get_if<primary>(&held->role) : nullptr;
}

std::vector<const replica*> partition::replicas() const {
  std::vector<const replica*> all;
  all.reserve(seats_.size());
  for (const auto& held : seats_)
    all.push_back(&held.second.copy);
  return all;
}

partition::seat* partition::take_seat(family kin) {
  const chain_id id{id_, kin};
  const auto* now = map_ ? map_->find(id) : nullptr;
  if (now == nullptr || !now->involves(host_.self()))
    return nullptr;
  // A member gets into a chain with no seat only when the chain is born, so empty is right.
  const auto [at, is_new] = seats_.try_emplace(kin, host_, id);
  if (is_new) {
    at->second.copy.stores.follow(map_);
    at->second.enter(*now);
  }
  latest_family_ = kin;
  return latest_ = &at->second;
}

void partition::follow(map_version map) {
  map_ = std::move(map);
  epoch_ = map_->version;
  latest_ = nullptr;
  for (const auto& [kin, chains] : map_->chains) {
    const auto& now = chains[id_];
    if (const auto at = seats_.find(kin); at != seats_.end()) {
      auto& held = at->second;
      held.copy.records.drop_closed(*map_);
      held.copy.stores.follow(map_);
      if (held.copy.chain.epoch == now.epoch)
        continue;
      if (has(now.members, host_.self()) && held.copy.chain.born == now.born) {
        held.enter(now);
        continue;
      }
      seats_.erase(at);
    }
    if (!now.target.empty() && now.primary() == host_.self())
      take_seat(kin);
  }
  early_bytes_ = 0;
  for (const auto& bytes : std::exchange(early_, {}))
    handle(wire::read_message(bytes));
}

void partition::keep_for_later(const wire::message& message) {
  // A primary's window bounds all but calls.
  constexpr std::size_t most_early_bytes = 256 * limits::kib;
  if (const auto* request = std::get_if<wire::request>(&message);
      request != nullptr && early_bytes_ + request->work.body.bytes.size() > most_early_bytes)
    return refuse(*request);
  early_bytes_ += early_.emplace_back(to_bytes(message)).size();
}

void partition::refuse(const wire::request& request) const {
  host_.send(request.ticket.caller, wire::turned_away(request));
}

} // namespace partita::detail
