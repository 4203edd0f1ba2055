#pragma once

// Every use that the harness makes of CAF's test scheduler. This is written for 0.17.

#include "partita/actors/runtime/caf.hpp"
#include "partita/harness/options.hpp"
#include "partita/harness/sim/timeline.hpp"
#include "partita/messages/ids.hpp"

#include <caf/scheduler/test_coordinator.hpp>

namespace partita::detail {

/// One member's actor system. It runs an actor only when it is told to, for one message.
class test_system {
public:
  explicit test_system(const harness::options& settings);

  caf::actor_system& get() noexcept { return system_; }

  bool has_work() const noexcept { return scheduler_.has_job() || (is_dead_ && !users_.empty()); }

  /// Runs one of the actors that have work. Says what it did, if it is a user's.
  std::optional<std::string> take_turn(chance& choices);

  void set_time(instant now) noexcept { scheduler_.clock().current_time = now; }

  /// When the first timeout or delayed message is due.
  instant next_timeout() const noexcept;
  void trigger_timeout() { scheduler_.clock().trigger_timeout(); }

  /// From now on, users' actors end in place of their turns.
  void kill() noexcept { is_dead_ = true; }

private:
  /// Gives each actor that it wakes to that actor's own system.
  class worker final : public caf::execution_unit {
  public:
    using execution_unit::execution_unit;
    void exec_later(caf::resumable* job) override;
  };

  struct configuration : caf::actor_system_config {
    explicit configuration(const harness::options& settings);
  };

  struct user_actor {
    std::size_t number;
    caf::weak_actor_ptr address;
  };

  std::optional<std::string> run(caf::scheduled_actor& actor);
  void end(caf::scheduled_actor& actor);

  configuration settings_;
  caf::actor_system system_{settings_};
  caf::scheduler::test_coordinator& scheduler_;
  worker worker_{&system_};
  /// Those that have run and not ended.
  std::map<caf::actor_id, user_actor> users_;
  std::size_t users_seen_ = 0;
  bool is_dead_ = false;
};

} // namespace partita::detail
