#pragma once

#include "partita/messages/ids.hpp"

#include <string>

namespace partita {

/// What a node does in its cluster.
enum class role : std::uint8_t {
  member,  ///< It holds partitions, runs jobs and may vote.
  witness, ///< It only votes.
  client,  ///< It only makes calls and submits jobs.
};

/// A node of a cluster.
struct member {
  member_id id{};
  /// Its place in the list that it was taken from, which changes as others come and go.
  std::size_t index = 0;
  /// Where it listens; empty for a client, and for a member on its own.
  std::string address;
  std::string name = {};
  std::string zone = {};
  partita::role role = role::member;

  bool operator==(const member& other) const noexcept { return id == other.id; }
  void serialize(auto& ar, unsigned) { ar & id & index & address & name & zone & role; }
};

/// Its name, or else "member 127.0.0.1:5702".
std::string to_string(const member& who);

} // namespace partita
