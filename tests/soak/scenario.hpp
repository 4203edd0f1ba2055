#pragma once

#include <partita/harness.hpp>

namespace soak {

/// That of each member, or 0.
inline std::size_t memory_limit_for(std::uint64_t seed) {
  return seed / 180 % 2 * 4 * partita::limits::mib;
}

void run_calls(partita::harness::cluster& sim, int backups);
/// The same with events, neighbors, offloading or a backing store, and more maps beside it.
void run_features(partita::harness::cluster& sim, int backups);
void run_job(partita::harness::cluster& sim, int backups);
void run_streams(partita::harness::cluster& sim, int backups);

} // namespace soak
