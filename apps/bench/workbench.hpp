#pragma once

#include "traffic.hpp"

#include <memory>

namespace partita {
class node;
} // namespace partita

namespace partita::apps {

/// Maps, and the calls that are timed on them.
class workbench {
public:
  virtual ~workbench() = default;

  virtual void load() = 0;
  virtual tally run(clock::time_point until) = 0;

  /// Replaces every entry by one with another key, three times, and then removes nine in ten.
  virtual void churn() = 0;

  /// Throws unless the entries hold what the calls have made of them.
  virtual void check() const = 0;
  virtual void destroy() = 0;
};

/// The maps are empty until they are loaded.
std::unique_ptr<workbench> make_workbench(const node& from, const traffic& how);

} // namespace partita::apps
