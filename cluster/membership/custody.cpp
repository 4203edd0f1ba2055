#include "partita/cluster/membership/custody.hpp"

#include "partita/cluster/membership/steward.hpp"

namespace partita::detail {

void custody::on(const keeper::reading& now, const standpoint& own) {
  if (is_writing_ && !now.answers_write)
    return;
  is_writing_ = false;
  const bool was_failing = std::exchange(failure_, now.failure).has_value();
  if (now.failure) {
    if (agreement_.is_leader())
      agreement_.give_up_leader();
    return;
  }
  latest_ = now;
  if (was_failing || agreement_.leader())
    last_attended_ = own.clock;
  if (now.is_written && names_this_leader() && is_up_to_date())
    return agreement_.decree(*now.map);
  const auto known = agreement_.decided();
  if (now.map && (known ? known->id == now.map->id : now.map->is_present(self_.id)))
    agreement_.learn(*now.map);
  // If it leads on, it does so afresh, as what it had heard went into the write that has failed.
  if (agreement_.is_leader() && (now.answers_write || !is_up_to_date() || !names_this_leader()))
    agreement_.give_up_leader();
  else if (!agreement_.leader() && !now.answers_write && self_.role == role::member)
    try_to_lead(own);
}

void custody::try_to_lead(const standpoint& own) {
  const auto& held = latest_.map;
  if (!agreement_.decided() && (!held || has_ended())) {
    // A keeper that has lost the map must not let a second cluster begin beside the first.
    const bool is_alone =
        held ? own.heard_of == cluster_id{} || own.heard_of == held->id
             : own.heard_of == cluster_id{} && own.clock - last_attended_ >= patience_ / 2;
    if (own.found && is_alone)
      propose(own.found());
    return;
  }
  if (!is_up_to_date())
    return;
  if (names_this_leader())
    return agreement_.decree(*held);
  const auto leader = held->voters.front();
  if (held->is_present(self_.id)) {
    if (is_living(leader) && !own.closed.contains(leader))
      return;
  } else {
    if (std::ranges::any_of(held->members(), [&](const member& who) { return is_living(who.id); }))
      last_attended_ = own.clock;
    objection_ = own.joining ? objection_to(*own.joining, *held) : std::nullopt;
    if (!own.joining || objection_ || own.clock - last_attended_ < patience_)
      return;
  }
  auto next = led_by(*held, self_);
  next.term = successor(next.term);
  propose(std::move(next));
}

void custody::propose(cluster_map next) {
  if (std::exchange(is_writing_, true))
    return;
  next.has_keeper = true;
  keeper_.compare_and_set(latest_.revision, std::make_shared<const cluster_map>(std::move(next)));
}

bool custody::yields(const member_list& silent, std::size_t heard) {
  member_list others;
  std::ranges::copy_if(silent, std::back_inserter(others),
                       [&](member_id who) { return is_living(who); });
  if (others.size() <= heard)
    return false;
  auto next = led_by(*agreement_.decided(), agreement_.decided()->find(others.front())->who);
  next.term = successor(next.term);
  propose(std::move(next));
  return true;
}

std::vector<std::string> custody::addresses() const {
  std::vector<std::string> all;
  all.reserve(latest_.living.size());
  for (const auto& each : latest_.living)
    all.push_back(each.second);
  return all;
}

std::string custody::hindrance() const {
  if (failure_)
    return "etcd cannot be used: " + *failure_;
  if (const auto& own = agreement_.decided(); own && latest_.map && latest_.map->id != own->id)
    return "etcd holds another cluster of this name; stop the members of the one that is not "
           "wanted, and if that is the other, recover the majority here";
  if (!is_up_to_date() && agreement_.decided())
    return "etcd holds an earlier map of the cluster, or none; if it has lost its data, recover "
           "the majority on one member";
  if (!latest_.map || has_ended())
    return "etcd knows of no cluster with that name, and this node has founded none";
  return objection_.value_or("it does not reach " +
                             latest_.map->name_of(latest_.map->voters.front()) +
                             ", which etcd has as the leader");
}

bool custody::names_this_leader() const {
  return latest_.map && has(latest_.map->voters, self_.id);
}

bool custody::is_up_to_date() const {
  const auto& known = agreement_.decided();
  const auto& held = latest_.map;
  return held && (!known || (held->id == known->id && held->version >= known->version));
}

/// Whether its last member has left in good order, and none that it had is alive.
bool custody::has_ended() const {
  return latest_.map->members().empty() &&
         std::ranges::none_of(latest_.map->nodes,
                              [&](const node_record& node) { return is_living(node.who.id); });
}

} // namespace partita::detail
