#pragma once

#include "partita/actors/calls/call_meter.hpp"
#include "partita/actors/runtime/current_map.hpp"

#include <deque>

namespace partita::detail {

class route;

/// What a node knows of a map that it has opened. Handles and calls that wait keep it.
/// The alignment keeps their count off the lines that every call reads.
class alignas(64) map_state : public std::enable_shared_from_this<map_state> {
public:
  map_state(map_definition wanted, const current_map& latest, std::deque<route>& to_chains,
            call_meter& of_node)
      : definition(std::move(wanted)), cluster(latest), routes(to_chains), meter(of_node) {}

  const map_definition definition;
  const current_map& cluster;
  /// One for each partition.
  std::deque<route>& routes;
  call_meter& meter;
  /// Whether the cluster has agreed to the definition, and given it this id.
  std::atomic<bool> is_open{false};
  std::atomic<map_id> id{};
  /// Why it has been refused or is gone. The book's lock guards it.
  std::optional<error> end;
};

/// The map, the processor and the member.
std::string describe(const call& what);

/// `failure` as the caller is to read it.
error describe(const call& what, const error& failure);

/// Finishes `what`, with its failure described.
inline void conclude(call& what, std::optional<error> failure) noexcept {
  if ((failure || what.stands_for != 0) && what.map != nullptr) [[unlikely]] {
    what.map->meter.end(what, failure);
    if (failure)
      failure = describe(what, *failure);
  }
  what.finish(std::move(failure));
}

} // namespace partita::detail
