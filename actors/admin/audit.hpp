#pragma once

#include "partita/messages/ids.hpp"

#include <vector>

namespace partita {

/// What comparing the copies of a map has found.
struct copies_report {
  /// Those of the primaries, and those that have been compared with a backup's.
  std::uint64_t entries = 0;
  std::uint64_t compared = 0;
  std::vector<partition_id> differing;
  /// They have no copy.
  std::vector<partition_id> lost;
};

namespace detail {

class map_core;

/// Blocks, and takes one slice at a time, so that other calls hardly notice. Throws.
copies_report compare_copies(const map_core& map);

} // namespace detail
} // namespace partita
