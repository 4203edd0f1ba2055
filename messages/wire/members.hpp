#pragma once

// The messages with which nodes greet each other, and agree on the cluster map.

#include "partita/messages/cluster_map.hpp"

#include <optional>
#include <set>
#include <variant>

namespace partita::wire {

/// Two nodes have a connection for each, so that nothing can delay a heartbeat.
enum class plane : std::uint8_t { control, data };

/// The first frame in each direction. The nodes of a cluster agree on the first two fields. A
/// visitor has no partitions, and may leave the name empty.
struct hello {
  std::string cluster;
  std::uint32_t partitions = 0;
  member_id id{};
  wire::plane plane = plane::control;

  void serialize(auto& ar, unsigned) { ar & cluster & partitions & id & plane; }
};

/// Says why the connection is about to close, or why the receiver cannot join.
struct rejection {
  std::string reason;

  void serialize(auto& ar, unsigned) { ar & reason; }
};

/// The second frame: what the sender sends from now on takes this connection. `types` is sorted.
struct ready {
  std::vector<detail::type_id> types;

  void serialize(auto& ar, unsigned) { ar & types; }
};

/// A place in the order of proposals.
struct rank {
  static constexpr bool travels_as_bytes = true;

  detail::term term{};
  detail::epoch version{};

  auto operator<=>(const rank&) const = default;
};

/// A seed's consent that the first seed founds a cluster with it.
struct pledge {
  member who;
  /// The hash of the sorted seeds.
  std::uint64_t seeds = 0;

  void serialize(auto& ar, unsigned) { ar & who & seeds; }
};

/// From a node with no leader to all that it reaches.
struct knock {
  /// The version of the map that it has.
  detail::epoch known{};
  std::optional<wire::pledge> pledge;

  void serialize(auto& ar, unsigned) { ar & known & pledge; }
};

/// The answer of a node that has a cluster. It has the map if the other's is older.
struct referral {
  bool is_leader = false;
  std::optional<detail::cluster_map> map;

  void serialize(auto& ar, unsigned) { ar & is_leader & map; }
};

/// A chain as of one epoch.
struct chain_at {
  static constexpr bool travels_as_bytes = true;

  detail::chain_id chain;
  detail::epoch epoch{};

  auto operator<=>(const chain_at&) const = default;
};

/// All that a node wants of the leader. It sends that again until the map shows it.
struct petition {
  /// It wants to be let in, and its program has these types.
  std::optional<member> joiner;
  std::vector<detail::type_id> types;
  bool is_leaving = false;
  /// It wants these, as they were missing in the version `known`.
  std::vector<detail::map_definition> maps;
  detail::epoch known{};
  std::set<detail::map_id> to_destroy;
  /// It is the primary of these, has stopped serving them, and all of their targets are level.
  std::set<chain_at> handed_over;
  /// These are lost, and are to start again with no entries.
  std::set<chain_at> resets;

  bool is_empty() const noexcept {
    return !joiner && !is_leaving && maps.empty() && to_destroy.empty() && handed_over.empty() &&
           resets.empty();
  }
  void serialize(auto& ar, unsigned) {
    ar & joiner & types & is_leaving & maps & known & to_destroy & handed_over & resets;
  }
};

/// From a candidate to the voters. A trial changes nothing, and only asks whether it could win.
struct ballot {
  detail::term term{};
  bool is_trial = false;
  rank accepted;

  void serialize(auto& ar, unsigned) { ar & term & is_trial & accepted; }
};

struct vote {
  detail::term term{};
  bool is_trial = false;

  void serialize(auto& ar, unsigned) { ar & term & is_trial; }
};

/// From the leader to the voters. It takes a majority of the map's voters, and one of those before.
struct proposal {
  detail::member_list voters_before;
  detail::cluster_map map;

  void serialize(auto& ar, unsigned) { ar & voters_before & map; }
};

/// From the leader to every node: its proposal holds.
struct decision {
  detail::cluster_map map;

  void serialize(auto& ar, unsigned) { ar & map; }
};

/// From the leader to every node.
struct heartbeat {
  detail::term term{};

  void serialize(auto& ar, unsigned) { ar & term; }
};

/// The answer to each of the last three, and to a ballot of an old term.
struct standing {
  detail::term term{};
  rank accepted;
  detail::epoch decided{};
  bool answers_heartbeat = false;

  void serialize(auto& ar, unsigned) { ar & term & accepted & decided & answers_heartbeat; }
};

/// Whatever takes the control plane. The order of the alternatives is part of the protocol.
struct control {
  using content = std::variant<knock, referral, rejection, petition, ballot, vote, proposal,
                               decision, heartbeat, standing>;

  /// The sender's, or none.
  detail::cluster_id cluster{};
  content what;

  void serialize(auto& ar, unsigned) { ar & cluster & what; }
};

} // namespace partita::wire
