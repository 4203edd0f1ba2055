#pragma once

#include "partita/harness/sim/machine.hpp"
#include "partita/harness/verdict.hpp"

namespace partita::detail {

/// The part of a scenario in which `explore` may strike, in steps.
struct fault_window {
  std::size_t first = 0;
  /// Known once it has closed.
  std::optional<std::size_t> last;
};

/// The nodes and their network, and the loop that does whatever is due next.
class simulation {
public:
  /// Returns once the members have formed their cluster. Requires that the options are sound.
  explicit simulation(harness::options given);
  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;
  ~simulation();

  /// Starts a node that joins through the living members, or one of the founders.
  machine& start(std::size_t number, config own);
  /// Has it hand over, and stop once it has.
  void start_leaving(std::size_t number);
  void kill(std::size_t number);

  /// Throws `stuck`, or `overloaded` for a wait with a deadline.
  void run_until(const condition& is_reached, duration deadline = never);

  /// Whether a message could be delivered without a timer firing first.
  bool is_busy() const;

  void settle();
  void advance(duration span);

  /// The latest that any node has.
  map_version latest_map() const;
  /// Null for a stranger.
  const machine* find(member_id who) const;

  harness::options settings;
  const std::shared_ptr<timeline> time;
  const std::shared_ptr<driver> runs;
  network links;
  std::map<std::size_t, machine> nodes;
  /// The numbers that members and witnesses have been given.
  std::size_t size = 0;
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
  /// Whether the nodes that run agree on a map that has just them, and moves nothing.
  bool is_stable() const;
  void stop_once_left(std::size_t number, duration deadline);
  std::string describe_wait(std::string_view why);
  void tear_down() noexcept;
};

/// Whether the living copies of each chain hold the same entries.
harness::verdict compare_copies(const simulation& world);

} // namespace partita::detail
