#pragma once

#include <partita/harness.hpp>

namespace soak {

/// Runs the scenario on one seed, which also picks the members, the backups and the partitions.
partita::harness::exploration run(std::uint64_t seed, std::ostream* report);

} // namespace soak
