#pragma once

// What the leader makes of the cluster map.

#include "partita/messages/wire/members.hpp"

namespace partita::detail {

/// What the leader has heard from a node.
struct dossier {
  wire::petition petition;
  /// The latest version that it is known to have lived to see.
  epoch seen{};
  bool is_suspected = false;
};

using dossiers = std::map<member_id, dossier>;

/// The first map of a cluster.
cluster_map first_map(cluster_id id, std::span<const member> founders, std::size_t partitions);

/// The next version, unless nothing is to change.
std::optional<cluster_map> next_map(const cluster_map& current, member_id leader,
                                    const dossiers& heard);

/// The next version, in which `leader` is present and is the only voter.
cluster_map led_by(cluster_map map, const member& leader);

/// Why a node cannot be let in, if so.
std::optional<std::string> objection_to(const wire::petition& joining, const cluster_map& map);

} // namespace partita::detail
