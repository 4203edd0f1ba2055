#pragma once

#include "partita/actors/futures/completion.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/harness/sim/timeline.hpp"

#include <thread>

namespace partita::detail {

/// What the test's thread does in place of sleeping: it runs a cluster. Futures and handles keep
/// this, so it may outlive the cluster.
class driver final : public executor {
public:
  using runner = std::function<void(const condition& is_reached, duration deadline)>;

  explicit driver(runner run);

  void run_until(const condition& is_reached, duration deadline);

  /// Throws unless this thread may run the cluster now.
  void check_thread() const;

  /// A coroutine belongs to no cluster, so a wait for one runs the cluster that was used last.
  void note_use() noexcept;

  /// The cluster has ended.
  void retire();
  bool has_retired() const noexcept { return !run_; }

  void post(std::unique_ptr<continuation> work) override;
  void before_sleep(const completion& awaited) override;

private:
  runner run_;
  std::thread::id thread_ = std::this_thread::get_id();
};

} // namespace partita::detail
