#pragma once

#include "partita/harness/sim/network.hpp"
#include "partita/harness/verdict.hpp"

namespace partita::detail {

/// The part of a scenario in which `explore` may strike, in steps.
struct fault_window {
  std::size_t first = 0;
  /// Known once it has closed.
  std::optional<std::size_t> last;
};

/// The members and their network, and the loop that does whatever is due next.
class simulation {
public:
  /// Requires that the options are sound.
  explicit simulation(harness::options given);
  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;
  ~simulation();

  /// Throws `stuck`, or `overloaded` for a wait with a deadline, which is one for room.
  void run_until(const condition& is_reached, duration deadline = never);

  /// Whether a message could be delivered without a timer firing first.
  bool is_busy() const;

  void settle();
  void advance(duration span);
  void kill(std::size_t member);

  harness::options settings;
  const std::shared_ptr<timeline> time;
  const std::shared_ptr<driver> runs;
  const partition_table table;
  std::deque<machine> members;
  network links;
  chance choices;

  fault_window window;
  /// What is to happen once so many steps have been taken.
  std::multimap<std::size_t, std::function<void()>> triggers;
  /// The first, even if its exception was lost in an actor or a continuation.
  std::optional<std::string> unmet_expectation;

private:
  /// False if nothing is due by `limit`.
  bool run_next(duration limit);
  void move_to(duration when);
  std::string describe_wait(std::string_view why);
  void tear_down() noexcept;
};

/// Whether the living copies of each chain hold the same entries.
harness::verdict compare_copies(const simulation& world);

} // namespace partita::detail
