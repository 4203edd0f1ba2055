#pragma once

#include "partita/actors/calls/load.hpp"
#include "partita/actors/calls/pace.hpp"
#include "partita/actors/runtime/grid_actor.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/cluster/replication/partition.hpp"
#include "partita/cluster/routing/call.hpp"

namespace spdlog {
class logger;
} // namespace spdlog

namespace partita::detail {

/// A partition as an actor. Its mailbox orders everything that happens to its entries.
///
/// A sender that finds it asleep with an empty mailbox may take the turn that its message would
/// have been given, and so save the way to a worker and back.
class partition_actor final : public grid_actor<partition> {
public:
  /// A turn that was taken. It ends with this object.
  class turn {
  public:
    turn() = default;
    explicit turn(partition_actor* owner) noexcept : owner_(owner) {}

    explicit operator bool() const noexcept { return owner_ != nullptr; }

    /// Handles a call of this node.
    void run(const wire::request& request, call& local) const;
    /// Runs a call with no number and no record, if this member has the only copy.
    bool try_at_once(call& local, live_operation& live, std::optional<error>& failure) const;

  private:
    struct ender {
      void operator()(partition_actor* actor) const { end_turn(*actor); }
    };

    std::unique_ptr<partition_actor, ender> owner_;
  };

  partition_actor(caf::actor_config& setup, census& living, replica_host& host, partition_id id,
                  timekeeper& time, spdlog::logger& log)
      : grid_actor(setup, living, host, id), host_(host), time_(time), log_(log) {}

  /// Takes the turn if `local` is quick and this thread is free to run it. With `patience`, it
  /// waits a moment for another borrower.
  turn try_borrow(const call& local, bool patience);

  /// Queues a call of this node. False if the mailbox is full.
  bool queue(const wire::request& request, call_ptr local);

  /// Handles a message from another member, at once or through the mailbox.
  void deliver(const wire::message& message, std::string_view payload);

  /// Whether it may hold anything. If not, it looks at the map when its first message comes.
  bool is_used() const noexcept { return is_used_.load(); }

  void on_new_map() { send_mail(this, news{}); }
  void on_link_up(member_id peer) { send_mail(this, news{peer}); }

  /// Readies the cache for a call to one key that is about to be delivered.
  void prefetch(chain_id chain, const wire::work& work, lookup_step step);

  /// Only while no thread can run the actor.
  const partition& copies() noexcept { return state(); }

  caf::behavior make_behavior() override;

private:
  struct local_call {
    wire::request request;
    call_ptr source;
  };
  struct remote_message {
    std::string payload;
  };
  struct news {
    std::optional<member_id> link = {};
  };

  /// Runs `action` on the state, and logs what that throws.
  void work(const auto& action);

  bool has_room() const noexcept;
  bool suits_a_borrowed_thread(effort expected) const noexcept {
    return expected.is_small && time_.is_quick(expected.processor);
  }
  void handle(const wire::message& message, live_operation* live, effort expected);

  replica_host& host_;
  timekeeper& time_;
  spdlog::logger& log_;
  load queued_;
  std::atomic<bool> is_used_{false};
};

} // namespace partita::detail
