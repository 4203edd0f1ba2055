#pragma once

#include "partita/actors/config.hpp"
#include "partita/actors/runtime/surroundings.hpp"

namespace partita::detail {

/// A node's TCP links. Each plane has a thread that reads its links, and both share one port.
struct tcp_links {
  /// Where the others reach it; empty for a client.
  std::string address;
  /// Resolved and sorted.
  std::vector<std::string> seeds;
  std::shared_ptr<transport> data;
  std::shared_ptr<transport> control;
};

/// Throws `invalid_argument`, or `join_failed` if it cannot listen.
tcp_links open_tcp(const config& settings, member_id self, const std::vector<type_id>& types);

} // namespace partita::detail
