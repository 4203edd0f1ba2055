#pragma once

#include "workloads.hpp"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace partita::apps {

struct rules {
  /// Where the peers' driver has been built, if they take part.
  std::optional<std::string> peers;
  std::size_t rounds = 5;
  std::chrono::milliseconds round{2000};
  /// Multiplies the number of entries.
  double scale = 1;
  /// A folder whose files the word count reads, in place of generated text.
  std::optional<std::string> text;
};

struct latency {
  double p50, p99, p9999;
};

/// The medians of one system's rounds, and the least and the greatest value.
struct score {
  std::string system;
  double value, least, greatest;
  /// In microseconds, for blocking calls.
  std::optional<latency> times;
};

/// Starts each system afresh, warms it up, lets them take their rounds in turn, and has each check
/// its answers. Partita comes first.
std::vector<score> run_contest(const workload& work, const rules& how);

} // namespace partita::apps
