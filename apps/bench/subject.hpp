#pragma once

#include <string>
#include <vector>

namespace partita::apps {

/// Runs Partita's member `index` for a benchmark. Like the peers' driver, it prints `ready`, and
/// then answers each command on standard input with a line of JSON. It may be `with` "tls", or with
/// "metrics" at its port of `metrics_host`.
void run_subject(std::size_t index, const std::vector<std::string>& ports, const std::string& with);

inline constexpr const char* metrics_host = "127.0.0.2:";

} // namespace partita::apps
