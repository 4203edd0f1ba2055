#pragma once

#include <partita/harness.hpp>

namespace soak {

void run_calls(partita::harness::cluster& sim, int backups);
void run_job(partita::harness::cluster& sim, int backups);

} // namespace soak
