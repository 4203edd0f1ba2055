#pragma once

#include "partita/messages/partition_table.hpp"

namespace partita::detail {

/// Deals out `partitions` evenly, and spreads the backups of each member's share over all others.
partition_table place_partitions(std::vector<member> members, std::size_t partitions);

} // namespace partita::detail
