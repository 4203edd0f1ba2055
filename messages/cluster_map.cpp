#include "partita/messages/cluster_map.hpp"

namespace partita::detail {
namespace {

bool is_present_member(const node_record& node) noexcept {
  return node.is_present() && node.who.role == role::member;
}

} // namespace

const node_record* cluster_map::find(member_id who) const noexcept {
  const auto found = std::ranges::find(nodes, who, [](const node_record& n) { return n.who.id; });
  return found == nodes.end() ? nullptr : &*found;
}

bool cluster_map::is_present(member_id who) const noexcept {
  const auto* node = find(who);
  return node != nullptr && node->is_present();
}

bool cluster_map::is_registered(member_id who, epoch since) const noexcept {
  const auto* node = find(who);
  return node != nullptr && node->is_present() && node->since == since;
}

bool cluster_map::has_stayed(member_id who, epoch since) const noexcept {
  const auto* node = find(who);
  return node != nullptr && node->is_present() && node->since <= since;
}

std::string cluster_map::name_of(member_id who) const {
  const auto* node = find(who);
  return node != nullptr ? to_string(node->who) : "a member that has left";
}

bool cluster_map::has_maps_of(family kin) const noexcept {
  return std::ranges::any_of(maps, [&](const auto& each) { return each.second.family() == kin; });
}

const std::pair<const map_id, map_definition>*
cluster_map::find_map(std::string_view name) const noexcept {
  const auto found =
      std::ranges::find_if(maps, [&](const auto& each) { return each.second.name == name; });
  return found == maps.end() ? nullptr : &*found;
}

const chain* cluster_map::find(chain_id which) const noexcept {
  const auto found = chains.find(which.family);
  return found == chains.end() || which.partition >= found->second.size()
             ? nullptr
             : &found->second[which.partition];
}

bool cluster_map::is_lost(const chain& copies) const noexcept {
  return std::ranges::none_of(copies.members, [&](member_id who) { return is_present(who); });
}

bool cluster_map::is_whole(const chain& copies) const noexcept {
  return std::ranges::all_of(copies.members, [&](member_id who) { return is_present(who); });
}

bool cluster_map::has_moves() const noexcept {
  return std::ranges::any_of(chains, [](const auto& each) {
    return std::ranges::any_of(each.second,
                               [](const chain& copies) { return !copies.target.empty(); });
  });
}

std::vector<member> cluster_map::members(const member_list& wanted) const {
  std::vector<member> found;
  found.reserve(wanted.size());
  for (const auto id : wanted)
    if (const auto* node = find(id); node != nullptr && is_present_member(*node))
      found.emplace_back(node->who).index =
          static_cast<std::size_t>(std::count_if(nodes.data(), node, is_present_member));
  return found;
}

std::vector<member> cluster_map::members() const {
  std::vector<member> all;
  for (const auto& node : nodes)
    if (is_present_member(node))
      all.push_back(node.who);
  for (std::size_t index = 0; auto& who : all)
    who.index = index++;
  return all;
}

std::optional<member_id> cluster_map::coordinator() const noexcept {
  for (const auto& node : nodes)
    if (node.is_present() && node.who.role == partita::role::member)
      return node.who.id;
  return std::nullopt;
}

partition_table cluster_map::table() const {
  auto all = members();
  std::vector<std::vector<std::uint32_t>> holders;
  for (const auto& copies : chains.at({})) {
    auto& indexes = holders.emplace_back();
    for (const auto who : copies.members)
      if (const auto found = std::ranges::find(all, who, &member::id); found != all.end())
        indexes.push_back(static_cast<std::uint32_t>(found->index));
  }
  return {std::move(all), std::move(holders)};
}

map_change::map_change(const cluster_map* before, const cluster_map& after)
    : before_(before), after_(after) {
  const auto standing = [](const node_record& node) { return std::pair{node.who.id, node.since}; };
  if (before != nullptr &&
      (before->map_destroyed != after.map_destroyed ||
       !std::ranges::equal(before->nodes, after.nodes, {}, standing, standing)))
    before_ = nullptr;
}

bool map_change::concerns(chain_id which) const noexcept {
  const auto* was = before_ != nullptr ? before_->find(which) : nullptr;
  return was == nullptr || was->epoch != after_.find(which)->epoch;
}

} // namespace partita::detail
