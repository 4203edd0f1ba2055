// Reads the copies straight from the members' memory, so that faults do not stand in the way.

#include "partita/harness/sim/simulation.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

/// What one living member holds of a chain.
struct holding {
  std::size_t member = 0;
  sequence applied{};
  /// By map, type of store and key.
  std::map<std::tuple<map_id, type_id, std::string>, std::string> values = {};
};

std::vector<const replica*> replicas_on(const simulation& world, std::size_t member,
                                        partition_id partition) {
  const auto& host = world.members[member];
  return host.is_alive() ? host.member().partition_at(partition).copies().replicas()
                         : std::vector<const replica*>{};
}

holding read_copy(const simulation& world, std::size_t member, chain_id chain) {
  holding held{member};
  for (const auto* copy : replicas_on(world, member, chain.partition)) {
    if (copy->id != chain)
      continue;
    held.applied = copy->applied;
    for (const auto& [map, slot] : copy->stores.all())
      for (auto& [key, value] : slot.entries->contents())
        held.values.emplace(std::tuple{map, slot.type, key}, std::move(value));
  }
  return held;
}

std::optional<std::string> difference(const narrator& words, const holding& a, const holding& b) {
  const auto [left, right] = std::ranges::mismatch(a.values, b.values);
  if (left == a.values.end() && right == b.values.end())
    return std::nullopt;
  const bool is_left = right == b.values.end() || (left != a.values.end() && *left < *right);
  const auto& place = (is_left ? left : right)->first;
  const auto shown = [&](const holding& held) {
    const auto found = held.values.find(place);
    return found == held.values.end() ? "nothing" : words.value(get<1>(place), found->second);
  };
  return fmt::format(
      "the copies of {} in {} differ: member {} has {}, and member {} has {}{}",
      words.key(get<1>(place), get<2>(place)), words.map_name(get<0>(place)), a.member, shown(a),
      b.member, shown(a) == shown(b) ? "another" : shown(b),
      a.applied == b.applied ? "" : "; one lacks updates, so heal and thaw before the check");
}

/// Counts the entries that it has compared.
std::optional<std::string> compare_chain(const simulation& world, chain_id chain,
                                         std::size_t& compared) {
  std::vector<std::size_t> holders;
  for (const auto id : world.table.chain(chain).members)
    holders.push_back(world.table.find(id)->index);
  // A copy behind a connection that has ended stays behind, and no call is answered from it.
  bool is_broken = false;
  std::vector<holding> copies;
  for (const auto member : holders) {
    is_broken |=
        std::ranges::any_of(holders, [&](auto to) { return world.links.is_cut(member, to); });
    if (world.members[member].is_alive())
      copies.push_back(read_copy(world, member, chain));
  }
  for (std::size_t next = 1; next < copies.size(); ++next) {
    if (is_broken && copies[next - 1].applied != copies[next].applied)
      continue;
    if (auto found = difference(world.links.words(), copies[next - 1], copies[next]))
      return found;
    compared += copies[next].values.size();
  }
  return std::nullopt;
}

} // namespace

harness::verdict compare_copies(const simulation& world) {
  std::size_t compared = 0;
  for (partition_id partition = 0; partition < world.table.size(); ++partition) {
    std::set<std::uint32_t> chains;
    for (std::size_t member = 0; member < world.members.size(); ++member)
      for (const auto* copy : replicas_on(world, member, partition))
        chains.insert(copy->id.backups);
    for (const auto backups : chains)
      if (auto found = compare_chain(world, {partition, backups}, compared))
        return {false, std::move(*found)};
  }
  return {true, fmt::format("the copies agree on the {} entries that backups hold", compared)};
}

} // namespace partita::detail
