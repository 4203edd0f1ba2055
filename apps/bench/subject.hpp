#pragma once

#include <string>
#include <vector>

namespace partita::apps {

/// Runs Partita's member `index` for a benchmark. Like the peers' driver, it prints `ready`, and
/// then answers each command on standard input with a line of JSON.
void run_subject(std::size_t index, const std::vector<std::string>& ports);

} // namespace partita::apps
