#pragma once

#include <partita/harness.hpp>

namespace soak {

void run_calls(partita::harness::cluster& sim, int backups);
/// The same with events, neighbors, offloading or a backing store, and more maps beside it.
void run_features(partita::harness::cluster& sim, int backups);
void run_job(partita::harness::cluster& sim, int backups);
void run_streams(partita::harness::cluster& sim, int backups);

} // namespace soak
