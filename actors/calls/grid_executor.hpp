#pragma once

#include "partita/actors/calls/admission.hpp"
#include "partita/actors/futures/continuation_queue.hpp"
#include "partita/actors/runtime/grid_actor.hpp"

namespace partita::detail {

/// Runs `then` and `co_await` on the workers, one after another. Once it has stopped, they run on
/// the thread that brings them.
class grid_executor final : public continuation_queue {
public:
  /// What is queued counts as in flight, so that callers wait for slow continuations.
  static std::shared_ptr<grid_executor> spawn(caf::actor_system& system, census& living,
                                              std::shared_ptr<admission> in_flight,
                                              std::shared_ptr<timekeeper> time,
                                              std::shared_ptr<transport> links);

  void post(std::unique_ptr<continuation> work) override;
  void before_sleep(const completion& awaited) override;

  /// The actor quits once it has run what is queued.
  void stop();

private:
  class actor;

  void run_queued();
  void wake() override;
  void refuse(std::unique_ptr<continuation> work) override { run(std::move(work)); }
  void run(std::unique_ptr<continuation> work);

  std::shared_ptr<admission> in_flight_;
  std::shared_ptr<timekeeper> time_;
  std::shared_ptr<transport> links_;
  caf::actor actor_;
  batch running_;
};

} // namespace partita::detail
