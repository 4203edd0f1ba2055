#pragma once

#include "callers.hpp"

namespace partita::apps {

/// The rounds of one workload on a map of its own, which it loads. Each checks its answers.
class feature_rounds {
public:
  feature_rounds(const node& grid, std::string name, std::size_t entries);

  /// Gives calls or entries in a second, or the milliseconds that a query takes.
  double run(clock::time_point until);

private:
  std::size_t write(submitter submit, clock::time_point until);
  void query_range();
  void aggregate() const;
  std::span<const std::string> next_batch();
  void put_batch();
  void get_batch();

  std::string name_;
  target on_;
  /// What the populations add up to.
  std::int64_t total_ = 0;
  std::atomic<std::size_t> unheard_{0};
  listener listener_;
  detail::dice dice_{1};
};

} // namespace partita::apps
