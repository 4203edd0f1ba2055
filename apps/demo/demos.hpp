#pragma once

#include <string>
#include <vector>

namespace partita::apps {

/// Shows entry processors and a job on three processes. False if any figure was wrong.
bool run_tour();

/// Each shows one example service on three processes. False if any figure was wrong.
bool run_rate_limiter();
bool run_inventory();
bool run_positions();

/// Shows a streaming job that loses a member. False if its alerts are not the expected ones.
bool run_fraud();

/// Counts the words in files and folders on three processes, and prints the top 20 or all.
void run_words(const std::vector<std::string>& paths, bool all);

} // namespace partita::apps
