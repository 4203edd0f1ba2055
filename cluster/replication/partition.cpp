#include "partita/cluster/replication/partition.hpp"

#include <algorithm>

namespace partita::detail {

partition::seat::seat(replica_host& host, chain_id id)
    : copy(host, id), role(std::in_place_type<backup>, copy) {
  if (copy.chain.primary() == host.self())
    role.emplace<primary>(copy);
}

template <class Role, class Message, class... Extra>
void partition::give(const Message& message, Extra... extra) {
  if (auto* held = seat_for(message.chain.backups))
    if (auto* role = std::get_if<Role>(&held->role))
      role->on(message, extra...);
}

void partition::handle(const wire::message& message, live_operation* live) {
  if (const auto* request = std::get_if<wire::request>(&message))
    give<primary>(*request, live);
  else if (const auto* update = std::get_if<wire::update>(&message))
    give<backup>(*update);
  else if (const auto* confirmation = std::get_if<wire::confirmation>(&message))
    give<primary>(*confirmation);
  else if (const auto* divergence = std::get_if<wire::divergence>(&message))
    give<primary>(*divergence);
  else if (const auto* repair = std::get_if<wire::repair>(&message))
    give<backup>(*repair);
}

primary* partition::primary_for(std::uint32_t backups) {
  auto* held = seat_for(backups);
  return held != nullptr ? std::get_if<primary>(&held->role) : nullptr;
}

replica* partition::replica_for(std::uint32_t backups) {
  auto* held = seat_for(backups);
  return held != nullptr ? &held->copy : nullptr;
}

std::vector<const replica*> partition::replicas() const {
  std::vector<const replica*> all;
  all.reserve(seats_.size());
  for (const auto& held : seats_)
    all.push_back(&held.second.copy);
  return all;
}

partition::seat* partition::take_seat(std::uint32_t backups) {
  const chain_id id{id_, backups};
  if (std::ranges::count(host_.table().chain(id).members, host_.self()) == 0)
    return nullptr;
  latest_ = &seats_.try_emplace(backups, host_, id).first->second;
  latest_backups_ = backups;
  return latest_;
}

} // namespace partita::detail
