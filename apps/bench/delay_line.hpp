#pragma once

#include <chrono>

namespace partita::apps {

/// Moves this process, and those that it starts later, into a network of their own in which every
/// packet takes so long. Call it before there are threads. It needs `ip` and user namespaces.
void enter_slow_network(std::chrono::duration<double, std::milli> delay);

} // namespace partita::apps
