// Reads the copies straight from the members' memory, so that faults do not stand in the way.

#include "partita/cluster/store/staging.hpp"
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

const replica* replica_on(const machine& host, chain_id id, const chain& copies) {
  for (const auto* copy : host.member().partition_at(id.partition).copies().replicas())
    if (copy->id == id && copy->chain.born == copies.born)
      return copy;
  return nullptr;
}

holding read_copy(const machine& host, const replica* copy) {
  holding held{host.number()};
  if (copy == nullptr)
    return held;
  held.applied = copy->applied;
  for (const auto& [map, slot] : copy->stores.all())
    for (auto& [key, value] : slot.entries->contents())
      held.values.emplace(std::tuple{map, slot.type, key}, std::move(value));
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
std::optional<std::string> compare_chain(const simulation& world, chain_id id, const chain& holders,
                                         std::size_t& compared) {
  // With no majority to drop a dead copy, those behind it stay behind, and no call is answered.
  bool is_broken = false;
  std::vector<holding> copies;
  for (const auto who : holders.members) {
    const auto& host = *world.find(who);
    is_broken |= !host.is_alive();
    if (host.is_alive())
      copies.push_back(read_copy(host, replica_on(host, id, holders)));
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
  std::optional<std::string> found;
  world.latest_map()->for_each_chain([&](chain_id id, const chain& holders) {
    if (!found)
      found = compare_chain(world, id, holders, compared);
  });
  if (found)
    return {false, std::move(*found)};
  return {true, fmt::format("the copies agree on the {} entries that backups hold", compared)};
}

std::size_t count_staged(const simulation& world) {
  std::size_t count = 0;
  world.latest_map()->for_each_chain([&](chain_id id, const chain& holders) {
    for (const auto who : holders.members) {
      const auto& host = *world.find(who);
      const auto* copy = host.is_alive() ? replica_on(host, id, holders) : nullptr;
      if (copy != nullptr && copy->stores.all().contains(staging::id))
        count += copy->stores.all().at(staging::id).entries->size();
    }
  });
  return count;
}

} // namespace partita::detail
