#pragma once

#include "partita/harness/sim/machine.hpp"
#include "partita/harness/verdict.hpp"

namespace partita::detail {

/// The parts of a scenario in which `explore` may strike. They are measured in moments: one for
/// each step, and ten for each second, so that idle time has its share.
class fault_window {
public:
  explicit fault_window(const timeline& time) : time_(time) {}

  /// The moments for which it has been open.
  std::size_t moments() const noexcept { return before_ + (opened_ ? clock() - *opened_ : 0); }
  /// Those before the first `open`, which do not count if there is one.
  std::size_t first() const noexcept { return first_.value_or(0); }
  bool is_open() const noexcept { return opened_.has_value(); }
  std::size_t closings() const noexcept { return closings_; }

  void open() noexcept {
    first_ = first_.value_or(moments());
    opened_ = opened_.value_or(clock());
  }

  void close() noexcept {
    before_ = moments();
    opened_.reset();
    ++closings_;
  }

private:
  std::size_t clock() const noexcept {
    return time_.steps +
           static_cast<std::size_t>((time_.now - time_.origin) / std::chrono::milliseconds{100});
  }

  const timeline& time_;
  std::optional<std::size_t> opened_ = 0;
  std::optional<std::size_t> first_;
  std::size_t before_ = 0;
  std::size_t closings_ = 0;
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

  /// Throws `stuck`.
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

  fault_window window{*time};
  /// What is to happen once the window has been open for so many moments.
  std::multimap<std::size_t, std::function<void()>> triggers;
  /// The first, even if its exception was lost in an actor or a continuation.
  std::optional<std::string> unmet_expectation;
  /// One of those, until the test has been told.
  std::optional<std::string> untold;

private:
  /// False if nothing is due by `limit`.
  bool run_next(duration limit);
  void move_to(duration when);
  /// Whether the nodes that run agree on a map that has just them, and moves nothing.
  bool is_stable() const;
  void stop_once_left(std::size_t number, duration deadline);
  std::string describe_wait();
  void tear_down() noexcept;
};

/// Whether the living copies of each chain hold the same entries.
harness::verdict compare_copies(const simulation& world);

std::size_t count_staged(const simulation& world);

} // namespace partita::detail
