#pragma once

#include "partita/messages/ids.hpp"

#include <string>

namespace partita {

/// A process that holds partitions and runs jobs.
struct member {
  member_id id{};
  /// Its place in the list of members, which is the same on all of them.
  std::size_t index = 0;
  /// Where it listens; empty for a member on its own.
  std::string address;

  bool operator==(const member&) const = default;
  void serialize(auto& ar, unsigned) { ar & id & index & address; }
};

/// "member 1 (127.0.0.1:5702)"
std::string to_string(const member& who);

} // namespace partita
