#pragma once

#include "partita/messages/ids.hpp"
#include "partita/processors/lifetime.hpp"

#include <vector>

namespace partita::detail {

/// What the stores of one copy know of it, and what they leave for its primary to do.
struct agenda {
  partition_id partition = 0;
  /// In the chain.
  std::size_t copies = 1;
  bool is_primary = false;
  /// Whether a backup's member is far past its memory limit.
  bool is_crowded = false;

  /// No entry expires earlier.
  timestamp earliest = lifetime::never;
  /// Whether the member is past its limit, and has a cache that could make room.
  bool lacks_room = false;
  /// The maps that are to evict.
  std::vector<map_id> overfull = {};
};

} // namespace partita::detail
