#pragma once

#include "contestant.hpp"
#include "workloads.hpp"

#include <list>
#include <optional>
#include <string>
#include <vector>

namespace partita::apps {

struct rules {
  /// Where the peers' driver has been built, if they take part.
  std::optional<std::string> peers;
  std::size_t rounds = 5;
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

class contest {
public:
  explicit contest(rules how) : rules_(std::move(how)) {}

  /// Starts each system, warms it up, lets them take their rounds in turn, and has each check its
  /// answers. Partita comes first, and a peer that lacks the operation is left out.
  std::vector<score> run(const workload& work);

private:
  void line_up(const workload& work);

  rules rules_;
  std::list<contestant> field_;
  /// The size of its clusters, if they can be kept for another row of the survey.
  std::size_t kept_for_ = 0;
};

} // namespace partita::apps
