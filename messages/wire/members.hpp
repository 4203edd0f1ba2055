#pragma once

// The messages with which members find each other and agree on their maps.

#include "partita/messages/error.hpp"
#include "partita/messages/ids.hpp"

#include <optional>
#include <string>
#include <vector>

namespace partita::wire {

/// The first frame in each direction. The members of a cluster agree on all but the last two.
struct hello {
  std::string cluster;
  std::uint32_t partitions = 0;
  /// The hash of the sorted seeds.
  std::uint64_t seeds = 0;
  member_id id{};
  std::uint32_t index = 0;

  void serialize(auto& ar, unsigned) { ar & cluster & partitions & seeds & id & index; }
};

/// Takes the place of a `hello`, to say why the connection is about to close.
struct rejection {
  std::string reason;

  void serialize(auto& ar, unsigned) { ar & reason; }
};

/// The sender has a link to every member and serves its partitions. `types` is sorted.
struct ready {
  std::vector<detail::type_id> types;

  void serialize(auto& ar, unsigned) { ar & types; }
};

/// What must be the same wherever a map is opened.
struct map_definition {
  std::string name;
  detail::type_id store{};
  /// The key and value types, for people to read.
  std::string types;
  std::uint32_t backups = 0;

  void serialize(auto& ar, unsigned) { ar & name & store & types & backups; }
};

/// To the coordinator, which keeps the first definition of each name.
struct define_map {
  map_definition definition;

  void serialize(auto& ar, unsigned) { ar & definition; }
};

/// From the coordinator to every member: the definition that holds, or why there is none.
struct map_defined {
  map_definition definition;
  std::optional<error> failure;

  void serialize(auto& ar, unsigned) { ar & definition & failure; }
};

} // namespace partita::wire
