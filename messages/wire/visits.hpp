#pragma once

// A visitor is no part of the cluster. It asks one node at a time, and needs no majority for that.

#include "partita/messages/cluster_map.hpp"
#include "partita/messages/error.hpp"

#include <optional>

namespace partita::wire {

/// From a visitor to any node that listens, on the control plane.
struct inquiry {
  /// The answer repeats it.
  std::uint64_t number = 0;
  /// The node is to recover the majority first.
  bool recovers = false;

  void serialize(auto& ar, unsigned) { ar & number & recovers; }
};

/// What a node knows of itself and its cluster, without asking anyone.
struct bulletin {
  std::uint64_t number = 0;
  member who;
  std::string release;
  std::string cluster_name;
  /// None until it has joined.
  std::optional<detail::cluster_map> map;
  std::optional<member_id> leader;
  /// Why it has no leader, or has not joined.
  std::string hindrance;
  /// Why it has not recovered the majority.
  std::optional<error> refusal;

  std::uint64_t resident_bytes = 0;
  std::uint64_t queued_calls = 0;
  std::uint64_t repairs = 0;
  /// The calls that it has had as each partition's primary.
  std::vector<std::uint64_t> calls;

  void serialize(auto& ar, unsigned) {
    ar & number & who & release & cluster_name & map & leader & hindrance & refusal;
    ar & resident_bytes & queued_calls & repairs & calls;
  }
};

} // namespace partita::wire
