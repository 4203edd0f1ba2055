#pragma once

#include "partita/messages/ids.hpp"

#include <map>

namespace partita::detail {

class runtime;

/// What only a member's partitions can tell, each in its own turn.
struct stock {
  struct counts {
    std::size_t primary = 0;
    std::size_t backup = 0;
  };

  std::map<map_id, counts> entries;
  std::size_t backup_lag = 0;
  /// False if a partition was too busy to tell.
  bool is_whole = false;
};

/// Waits 50 ms for the backups, and at most a quarter of a second for the partitions.
stock take_stock(runtime& node);

} // namespace partita::detail
