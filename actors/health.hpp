#pragma once

#include "partita/messages/member.hpp"

#include <functional>
#include <memory>
#include <vector>

namespace partita {

/// The state of the cluster, as far as one node knows. A partition counts once for each set of
/// options that maps have.
struct health {
  /// Whether the node is in the cluster and hears from its leader. If not, the rest may be old.
  bool has_majority = false;
  std::size_t lost_partitions = 0;
  /// Those with fewer copies than there are members for.
  std::size_t short_partitions = 0;
  std::size_t moving_partitions = 0;
  /// Whether this node could die now with no entry lost, and a majority left.
  bool is_safe_to_stop = false;

  bool is_settled() const noexcept {
    return has_majority && lost_partitions + short_partitions + moving_partitions == 0;
  }
};

/// A member or a witness has come or gone.
struct member_event {
  enum class kind : std::uint8_t {
    joined,
    /// It handed its partitions over first.
    left,
    /// It was voted out, and may come back.
    lost,
  };

  kind what;
  member who;
};

/// While one lasts, its function is told of events.
using subscription = std::shared_ptr<const std::function<void(const member_event&)>>;

namespace detail {

struct cluster_map;

health health_of(const cluster_map& map, member_id self, bool has_leader);

/// What has happened to the nodes, clients included, between two versions.
std::vector<member_event> events_between(const cluster_map& before, const cluster_map& after);

} // namespace detail
} // namespace partita
