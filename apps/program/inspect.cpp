#include "commands.hpp"

#include <partita/cluster/jobs/record.hpp>

#include <fmt/format.h>

namespace partita::program {
namespace {

using detail::chain;
using detail::cluster_map;

json labels_of(const cluster_map& map, const detail::member_list& list) {
  auto labels = json::array();
  for (const auto who : list)
    labels.push_back(label(map.find(who)->who));
  return labels;
}

std::string_view state_of(const cluster_map& map, detail::family kin, const chain& copies) {
  if (map.is_lost(copies))
    return "lost";
  if (!copies.target.empty())
    return "moving";
  const auto wanted = std::min<std::size_t>(map.members().size(), kin.backups + 1U);
  return map.is_whole(copies) && copies.members.size() >= wanted ? "whole" : "short";
}

std::string_view state_of(const survey& seen, const detail::node_record& node) {
  if (!node.is_present())
    return "voted out";
  if (!node.who.address.empty() && !seen.answers.contains(node.who.id))
    return "silent";
  return node.presence == detail::presence::leaving ? "leaving" : "up";
}

/// Calls `visit` for the chains that maps use, or for the default ones while there is no map.
void for_each_used_chain(const cluster_map& map, const auto& visit) {
  map.for_each_chain([&](detail::chain_id id, const chain& copies) {
    if (map.maps.empty() ? id.family == detail::family{} : map.has_maps_of(id.family))
      visit(id, copies);
  });
}

} // namespace

verdict status_of(const survey& seen) {
  const auto& map = *seen.map;
  const auto leader = seen.leader();
  const auto state = detail::health_of(map, leader.value_or(member_id{}), leader.has_value());
  const auto count = [&](role wanted) {
    return std::ranges::count_if(
        map.nodes, [&](const auto& node) { return node.is_present() && node.who.role == wanted; });
  };
  auto silent = json::array();
  std::ranges::transform(seen.silent(), std::back_inserter(silent), label);
  const bool is_safe =
      state.is_settled() && silent.empty() &&
      !std::ranges::contains(map.nodes, detail::presence::leaving, &detail::node_record::presence);
  const auto may_stop = [&](const detail::node_record& node) {
    return !node.is_present() || detail::health_of(map, node.who.id, true).is_safe_to_stop;
  };
  const json data{
      {"cluster", seen.answers.begin()->second.cluster_name},
      {"safe", is_safe},
      {"survives_a_loss", is_safe && std::ranges::all_of(map.nodes, may_stop)},
      {"leader", leader ? json(label(map.find(*leader)->who)) : json{}},
      {"kept_by", map.has_keeper ? "etcd" : "voters"},
      {"members", count(role::member)},
      {"witnesses", count(role::witness)},
      {"clients", count(role::client)},
      {"silent", silent},
      {"maps", map.maps.size() - (map.find_map(detail::ledger_name) != nullptr ? 1 : 0)},
      {"partitions", map.partitions()},
      {"lost_partitions", state.lost_partitions},
      {"short_partitions", state.short_partitions},
      {"moving_partitions", state.moving_partitions},
      {"hindrance", leader ? json{} : json(hindrance(seen))}};
  return {data, is_safe ? exit_code::done : exit_code::no};
}

verdict members_of(const survey& seen) {
  std::map<member_id, std::size_t> primaries;
  std::map<member_id, std::size_t> backups;
  for_each_used_chain(*seen.map, [&](detail::chain_id, const chain& copies) {
    for (const auto who : copies.members)
      ++(who == copies.primary() ? primaries : backups)[who];
  });
  auto rows = json::array();
  for (const auto& node : seen.map->nodes) {
    const auto& who = node.who;
    if (who.role == role::client)
      continue;
    const auto answer = seen.answers.find(who.id);
    const auto told = [&](auto field) {
      return answer != seen.answers.end() ? json(answer->second.*field) : json{};
    };
    rows.push_back({{"id", fmt::format("{:016x}", fmt::underlying(who.id))},
                    {"address", who.address},
                    {"name", who.name},
                    {"zone", who.zone},
                    {"role", who.role == role::member ? "member" : "witness"},
                    {"state", state_of(seen, node)},
                    {"leader", seen.leader() == who.id},
                    {"voter", !seen.map->has_keeper && detail::has(seen.map->voters, who.id)},
                    {"primaries", primaries[who.id]},
                    {"backups", backups[who.id]},
                    {"resident_bytes", told(&wire::bulletin::resident_bytes)},
                    {"version", told(&wire::bulletin::release)}});
  }
  return {rows};
}

verdict partitions_of(const survey& seen, bool only_unsettled) {
  const auto& map = *seen.map;
  auto rows = json::array();
  for_each_used_chain(map, [&](detail::chain_id id, const chain& copies) {
    if (const auto state = state_of(map, id.family, copies); !only_unsettled || state != "whole")
      rows.push_back({{"partition", id.partition},
                      {"backups", id.family.backups},
                      {"cache", id.family.is_cache != 0},
                      {"state", state},
                      {"holders", labels_of(map, copies.members)},
                      {"moving_to", labels_of(map, copies.target)}});
  });
  return {rows};
}

verdict list_maps(connection& cluster) {
  const auto seen = cluster.look();
  std::map<std::string, detail::map_definition> by_name;
  for (const auto& each : seen.map->maps)
    if (each.second.name != detail::ledger_name)
      by_name.emplace(each.second.name, each.second);
  bool may_count = seen.leader().has_value();
  const auto entries_of = [&](const std::string& name) {
    try {
      return may_count ? json(cluster.client().size_of(name)) : json{};
    } catch (const error& failure) {
      may_count = failure.code() != errc::timeout && failure.code() != errc::join_failed;
      return json{};
    }
  };
  auto rows = json::array();
  for (const auto& [name, map] : by_name)
    rows.push_back({{"name", name},
                    {"types", map.types},
                    {"entries", entries_of(name)},
                    {"backups", map.options.backups},
                    {"options", detail::describe(map.options)}});
  return {rows};
}

} // namespace partita::program
