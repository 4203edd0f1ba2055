#include "partita/cluster/membership/steward.hpp"

#include "partita/cluster/membership/placement.hpp"
#include "partita/messages/error.hpp"

#include <fmt/format.h>

#include <utility>

namespace partita::detail {
namespace {

/// Makes one version of the map from the one before.
class steward {
public:
  steward(cluster_map current, member_id leader, const dossiers& heard)
      : map_(std::move(current)), leader_(leader), heard_(heard) {
    map_.version = successor(map_.version);
  }

  std::optional<cluster_map> run() && {
    for (const auto& [who, file] : heard_)
      update_node(who, file);
    for (const auto& node : map_.nodes)
      if (node.takes_copies())
        takers_.push_back(node.who);
    for (const auto& [who, file] : heard_)
      if (map_.is_present(who))
        grant(who, file.petition);
    for (auto& [kin, chains] : map_.chains) {
      const bool is_expendable = kin.is_cache != 0 || !map_.has_maps_of(kin);
      for (auto& each : chains)
        shorten(each, is_expendable);
      replace(kin, chains);
    }
    if (!map_.has_keeper)
      choose_voters();
    release_nodes();
    return has_changed_ ? std::optional{std::move(map_)} : std::nullopt;
  }

private:
  void update_node(member_id who, const dossier& file) {
    const auto& wishes = file.petition;
    auto node = std::ranges::find(map_.nodes, who, [](const node_record& n) { return n.who.id; });
    const bool is_present = node != map_.nodes.end() && node->is_present();
    if (is_present && file.is_suspected) {
      set(*node, presence::absent);
    } else if (is_present && wishes.is_leaving && node->presence != presence::leaving) {
      node->presence = presence::leaving;
      newly_leaving_.push_back(who);
      has_changed_ = true;
    } else if (!is_present && !file.is_suspected && wishes.joiner && !objection_to(wishes, map_)) {
      if (node != map_.nodes.end())
        map_.nodes.erase(node); // the oldest member coordinates, and this one has just been away
      set(map_.nodes.emplace_back(node_record{*wishes.joiner}),
          wishes.is_leaving ? presence::leaving : presence::active);
    }
  }

  void set(node_record& node, presence now) {
    node.presence = now;
    node.since = map_.version;
    has_changed_ = true;
  }

  void change(chain& copies, member_list members, member_list target = {}) {
    copies.members = std::move(members);
    copies.target = std::move(target);
    copies.epoch = map_.version;
    has_changed_ = true;
  }

  /// Null unless the chain is still at that epoch.
  chain* find(const wire::chain_at& which) {
    const auto* found = map_.find(which.chain);
    return found != nullptr && found->epoch == which.epoch
               ? &map_.chains.at(which.chain.family)[which.chain.partition]
               : nullptr;
  }

  void grant(member_id who, const wire::petition& wishes) {
    for (const auto id : wishes.to_destroy) {
      if (map_.maps.erase(id) != 0) {
        map_.maps_changed = map_.map_destroyed = map_.version;
        has_changed_ = true;
      }
    }
    if (wishes.known >= map_.map_destroyed) // or a wish that was granted could bring a map back
      for (const auto& definition : wishes.maps)
        make_map(definition);
    for (const auto& which : wishes.handed_over)
      if (auto* copies = find(which);
          copies != nullptr && copies->primary() == who && is_viable(copies->target))
        change(*copies, copies->target);
    for (const auto& which : wishes.resets)
      if (auto* copies = find(which);
          copies != nullptr && map_.is_lost(*copies) && !takers_.empty())
        copies->members.clear();
  }

  void make_map(const map_definition& wanted) {
    if (map_.maps.size() >= limits::maps || takers_.empty() ||
        map_.find_map(wanted.name) != nullptr)
      return;
    const auto seed = std::to_underlying(map_.id) + std::to_underlying(map_.version);
    map_.maps.try_emplace(map_of(hash_bytes(wanted.name, seed)), wanted);
    map_.chains.try_emplace(wanted.family(), map_.partitions());
    map_.maps_changed = map_.version;
    has_changed_ = true;
  }

  bool is_viable(const member_list& target) const {
    return !target.empty() && std::ranges::all_of(target, [&](member_id who) {
      return std::ranges::contains(takers_, who, &member::id);
    });
  }

  /// A copy is dropped only once another has shown that it outlived it. So the last copies are
  /// never dropped on a suspicion, which may be wrong.
  void shorten(chain& copies, bool is_expendable) {
    epoch outlived{};
    for (const auto who : copies.members)
      if (const auto file = heard_.find(who); file != heard_.end() && map_.is_present(who))
        outlived = std::max(outlived, file->second.seen);
    member_list survivors;
    std::ranges::copy_if(copies.members, std::back_inserter(survivors), [&](member_id who) {
      const auto* node = map_.find(who);
      return node->is_present() || node->since > outlived;
    });
    if (survivors != copies.members ||
        (!copies.target.empty() && !(is_viable(copies.target) && map_.is_whole(copies))))
      change(copies, std::move(survivors));
    if (is_expendable && map_.is_lost(copies) && !takers_.empty())
      copies.members.clear();
  }

  /// How many chains each member is taking in.
  using intake = std::map<member_id, std::size_t>;

  static void count(intake& moves, const chain& copies) {
    for (const auto who : copies.target)
      moves[who] += has(copies.members, who) ? 0U : 1U;
  }

  /// Who should hold each chain that is not lost. A move that has begun counts as done.
  std::vector<std::optional<member_list>> holders_for(family kin,
                                                      const std::vector<chain>& chains) const {
    std::vector<std::optional<member_list>> wanted;
    for (const auto& each : chains) {
      if (!each.members.empty() && map_.is_lost(each))
        wanted.emplace_back();
      else
        wanted.emplace_back(each.target.empty() ? each.members : each.target);
    }
    place(takers_, std::size_t{kin.backups} + 1, wanted);
    return wanted;
  }

  /// Gives holders to the chains that are new, and starts as many moves as may run at once.
  void replace(family kin, std::vector<chain>& chains) {
    const auto wanted = holders_for(kin, chains);
    intake moves;
    for (const auto& each : chains)
      count(moves, each);
    const auto most_moves = std::max(limits::moves, chains.size() / 16);
    for (std::size_t partition = 0; partition < chains.size(); ++partition) {
      auto& each = chains[partition];
      const auto& holders = wanted[partition];
      if (!holders || *holders == each.members || !each.target.empty() || !map_.is_whole(each))
        continue;
      const auto has_room = [&](member_id who) {
        return has(each.members, who) || moves[who] < most_moves;
      };
      if (each.members.empty()) {
        change(each, *holders);
        each.born = map_.version;
      } else if (std::ranges::all_of(*holders, has_room)) {
        change(each, each.members, *holders);
        count(moves, each);
      }
    }
  }

  /// Five or three, spread over the zones, with as few changes as may be. A voter that is absent
  /// stays while nobody can take its place, as it may come back.
  void choose_voters() {
    std::vector<const node_record*> fit;
    std::size_t present = 0;
    for (const auto& node : map_.nodes) {
      const bool is_active =
          node.presence == presence::active && node.who.role != partita::role::client;
      present += is_active ? 1 : 0;
      if (is_active || (!node.is_present() && has(map_.voters, node.who.id)))
        fit.push_back(&node);
    }
    auto size = std::min(present, limits::voters);
    // A lone member has a majority only with absent voters that are alive, or with leavers.
    const bool is_none_leaving =
        !std::ranges::contains(map_.nodes, presence::leaving, &node_record::presence);
    if (size != limits::voters && fit.size() >= 3 && (present >= 2 || is_none_leaving))
      size = 3;
    member_list chosen;
    std::multiset<std::string_view> zones;
    while (chosen.size() < size) {
      const auto best = std::ranges::min_element(fit, {}, [&](const node_record* node) {
        return std::tuple{!node->is_present(), node->who.id != leader_, zones.count(node->who.zone),
                          !has(map_.voters, node->who.id)};
      });
      chosen.push_back((*best)->who.id);
      zones.insert((*best)->who.zone);
      fit.erase(best);
    }
    if (chosen.empty())
      chosen.push_back(leader_);
    std::ranges::sort(chosen);
    are_voters_kept_ = chosen != map_.voters && !may_take_over(chosen);
    if (!are_voters_kept_)
      has_changed_ |= std::exchange(map_.voters, chosen) != chosen;
  }

  /// A proposal needs a majority of its own voters, so one that names dead ones is never decided,
  /// and nothing after it. They must have answered this leader, and again since a voter asked to
  /// leave.
  bool may_take_over(const member_list& chosen) const {
    const bool is_voter_leaving = std::ranges::any_of(map_.nodes, [&](const node_record& node) {
      return node.presence == presence::leaving && has(map_.voters, node.who.id);
    });
    if (is_voter_leaving && (!newly_leaving_.empty() || (chosen.size() < 3 && map_.has_moves())))
      return false;
    const auto is_alive = [&](member_id who) {
      const auto file = heard_.find(who);
      const auto seen = file != heard_.end() && map_.is_present(who) ? file->second.seen : epoch{};
      return who == leader_ || map_.is_registered(who, map_.version) ||
             (is_voter_leaving ? successor(seen) == map_.version : seen != epoch{});
    };
    return 2 * std::ranges::count_if(chosen, is_alive) > std::ssize(chosen);
  }

  /// Lets go of those that are leaving, once they hold nothing or nobody is left to take it, and
  /// forgets the absent ones that nothing refers to.
  void release_nodes() {
    std::set<member_id> holders;
    map_.for_each_chain([&](chain_id, const chain& copies) {
      holders.insert(copies.members.begin(), copies.members.end());
    });
    for (auto& node : map_.nodes)
      if (node.presence == presence::leaving &&
          !(are_voters_kept_ && has(map_.voters, node.who.id)) &&
          (takers_.empty() || !holders.contains(node.who.id)) &&
          !has(newly_leaving_, node.who.id) && (node.who.id != leader_ || !has_others_leaving()))
        set(node, presence::absent);
    has_changed_ |= 0 != std::erase_if(map_.nodes, [&](const node_record& node) {
                      return !node.is_present() && !holders.contains(node.who.id) &&
                             !has(map_.voters, node.who.id);
                    });
  }

  /// If the leader is the last voter, the others need it in order to go.
  bool has_others_leaving() const {
    return has(map_.voters, leader_) &&
           std::ranges::any_of(map_.nodes, [&](const node_record& node) {
             return node.presence == presence::leaving && node.who.id != leader_;
           });
  }

  cluster_map map_;
  member_id leader_;
  const dossiers& heard_;
  /// The members that may be given copies.
  std::vector<member> takers_;
  /// They stay for this version, so that every node can tell them from those that are lost.
  member_list newly_leaving_;
  bool are_voters_kept_ = false;
  bool has_changed_ = false;
};

} // namespace

cluster_map first_map(cluster_id id, std::span<const member> founders, std::size_t partitions) {
  cluster_map empty{.id = id, .nodes = {}, .voters = {}, .maps = {}, .chains = {}};
  empty.chains.try_emplace({}, partitions);
  for (const auto& who : founders)
    empty.nodes.push_back({who, presence::active, epoch{1}});
  return next_map(empty, founders.front().id, {}).value_or(empty);
}

std::optional<cluster_map> next_map(const cluster_map& current, member_id leader,
                                    const dossiers& heard) {
  return steward{current, leader, heard}.run();
}

cluster_map led_by(cluster_map map, const member& leader) {
  map.version = successor(map.version);
  map.voters = {leader.id};
  std::erase_if(map.nodes,
                [&](const node_record& n) { return n.who.id == leader.id && !n.is_present(); });
  if (map.find(leader.id) == nullptr)
    map.nodes.push_back({leader, presence::active, map.version});
  return map;
}

std::optional<std::string> objection_to(const wire::petition& joining, const cluster_map& map) {
  if (map.nodes.size() >= limits::nodes)
    return fmt::format("the cluster has {} nodes, which is the limit", limits::nodes);
  if (joining.joiner && joining.joiner->role == partita::role::member)
    for (const auto& [id, definition] : map.maps) {
      if (!std::ranges::binary_search(joining.types, definition.store))
        return fmt::format("the cluster has the map<{}> {}, which this program lacks; register it "
                           "with PARTITA_REGISTER_MAP",
                           definition.types, in_quotes(definition.name));
      if (const auto& backing = definition.options.store;
          backing && !std::ranges::binary_search(joining.types, backing.type))
        return fmt::format("this program lacks the backing store of the map {}; register it with "
                           "PARTITA_REGISTER",
                           in_quotes(definition.name));
    }
  return std::nullopt;
}

} // namespace partita::detail
