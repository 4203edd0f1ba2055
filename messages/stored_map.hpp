#pragma once

// The cluster map as etcd holds it. That outlives the nodes, so every later release must read it:
// a change to `cluster_map` takes a new format here, and a reader for the old one.

#include "partita/messages/archive/iarchive.hpp"
#include "partita/messages/archive/oarchive.hpp"
#include "partita/messages/cluster_map.hpp"
#include "partita/messages/error.hpp"

namespace partita::detail {

inline constexpr std::string_view stored_map_format = "partita map 1\n";

inline std::string to_stored(const cluster_map& map) {
  return std::string{stored_map_format} + to_bytes(map);
}

inline cluster_map from_stored(std::string_view bytes) {
  if (!bytes.starts_with(stored_map_format))
    throw error{errc::serialization_failed,
                "the cluster's key holds no map in a format that this release knows"};
  return from_bytes<cluster_map>(bytes.substr(stored_map_format.size()));
}

} // namespace partita::detail
