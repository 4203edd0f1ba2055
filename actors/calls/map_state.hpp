#pragma once

#include "partita/cluster/routing/call.hpp"
#include "partita/messages/wire/members.hpp"

#include <deque>

namespace partita::detail {

class route;

/// What a node knows of a map that it has opened. It lasts as long as the node's handles do.
class map_state {
public:
  map_state(wire::map_definition wanted, map_id hashed, const partition_table& placement,
            std::deque<route>& to_chains)
      : definition(std::move(wanted)), id(hashed), table(placement), routes(to_chains) {}

  const wire::map_definition definition;
  const map_id id;
  const partition_table& table;
  /// One for each partition.
  std::deque<route>& routes;
  /// Whether the cluster has agreed to the definition.
  std::atomic<bool> is_open{false};
};

/// The map, the processor and the member.
std::string describe(const call& what);

/// `failure` as the caller is to read it.
error describe(const call& what, const error& failure);

/// Finishes `what`, with its failure described.
inline void conclude(call& what, std::optional<error> failure) noexcept {
  if (failure && what.map != nullptr)
    failure = describe(what, *failure);
  what.finish(std::move(failure));
}

} // namespace partita::detail
