#include "partita/actors/health.hpp"

#include "partita/messages/cluster_map.hpp"

namespace partita::detail {

health health_of(const cluster_map& map, member_id self, bool has_leader) {
  const auto others_in = [&](const member_list& list) {
    return static_cast<std::size_t>(std::ranges::count_if(
        list, [&](member_id who) { return who != self && map.is_present(who); }));
  };
  health state{.has_majority = has_leader && map.is_present(self)};
  state.is_safe_to_stop =
      state.has_majority && (map.has_keeper || 2 * others_in(map.voters) > map.voters.size());
  const auto members = map.members().size();
  for (const auto& [kin, chains] : map.chains) {
    const bool has_maps = map.has_maps_of(kin);
    for (const auto& each : chains) {
      const bool is_own = has(each.members, self);
      const auto copies = others_in(each.members) + (is_own && map.is_present(self) ? 1 : 0);
      state.moving_partitions += each.target.empty() ? 0U : 1U;
      if (!has_maps)
        continue;
      state.lost_partitions += copies == 0 ? 1 : 0;
      state.short_partitions +=
          copies != 0 && copies < std::min<std::size_t>(members, kin.backups + 1U) ? 1 : 0;
      state.is_safe_to_stop &= !is_own || others_in(each.members) != 0 || kin.is_cache != 0;
    }
  }
  return state;
}

std::vector<member_event> events_between(const cluster_map& before, const cluster_map& after) {
  using enum member_event::kind;
  // One that is voted out on its way out still has copies that others could have taken.
  const auto has_left = [&](const node_record& node) {
    bool holds_copies = false;
    after.for_each_chain(
        [&](chain_id, const chain& copies) { holds_copies |= has(copies.members, node.who.id); });
    return node.presence == presence::leaving &&
           (!holds_copies || std::ranges::none_of(after.nodes, &node_record::takes_copies));
  };
  std::vector<member_event> events;
  for (const auto& node : before.nodes)
    if (node.is_present() && !after.is_registered(node.who.id, node.since))
      events.push_back({has_left(node) ? left : lost, node.who});
  for (const auto& node : after.nodes)
    if (node.is_present() && !before.is_registered(node.who.id, node.since))
      events.push_back({joined, node.who});
  return events;
}

} // namespace partita::detail
