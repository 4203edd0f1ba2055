#pragma once

#include "partita/actors/calls/backlog.hpp"
#include "partita/actors/calls/effort.hpp"
#include "partita/actors/calls/load.hpp"
#include "partita/actors/calls/pace.hpp"
#include "partita/actors/calls/slow_log.hpp"
#include "partita/actors/runtime/grid_actor.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/cluster/replication/partition.hpp"
#include "partita/cluster/routing/call.hpp"

namespace partita::detail {

/// What a member's partitions share.
struct partition_context {
  replica_host& host;
  timekeeper& time;
  spdlog::logger& log;
  /// Null in the harness, where nothing may depend on real time.
  slow_log* slow;
  detail::backlog& backlog;
  /// Calls to this store are the grid's own.
  type_id ledger;
};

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
    explicit turn(partition_actor* owner, bool was_deferred = false) noexcept
        : owner_(owner, {was_deferred}) {}

    explicit operator bool() const noexcept { return owner_ != nullptr; }

    /// Handles a call of this node.
    void run(const wire::request& request, call& local) const;
    /// Runs a call with no number and no record, if this member has the only copy.
    bool try_at_once(call& local, primary::outcome_at_once& made) const;

  private:
    struct ender {
      bool was_deferred;

      void operator()(partition_actor* actor) const {
        was_deferred ? actor->defer_again() : end_turn(*actor);
        if (owed.asked != nullptr) [[unlikely]]
          make_room_as_owed();
      }
    };

    std::unique_ptr<partition_actor, ender> owner_;
  };

  partition_actor(caf::actor_config& setup, census& living, partition_context context,
                  partition_id id)
      : grid_actor(setup, living, context.host, id), context_(context) {}

  /// Takes the turn if `local` is quick and this thread is free to run it. With `patience`, it
  /// waits a moment for another borrower.
  turn try_borrow(const call& local, bool patience);

  /// Takes the turn from the backlog, if a slice is all that waits.
  turn try_overtake(const call& local);

  /// Whether `local` could have the turn once other threads have run.
  bool is_worth_a_wait(const call& local) const noexcept {
    return context_.slow != nullptr && !is_deferred_.load() && may_lend_to(local);
  }

  /// Queues a call of this node. False if the mailbox is full.
  bool queue(const wire::request& request, call_ptr local);

  /// Handles a message from another member, at once or through the mailbox.
  void deliver(const wire::message& message, std::string_view payload);

  /// Whether it may hold anything. If not, it looks at the map when its first message comes.
  bool is_used() const noexcept { return is_used_.load(); }

  /// It holds `witness` until it has taken the map up.
  void on_new_map(std::shared_ptr<void> witness) { post(news{{}, std::move(witness)}); }
  void on_link_up(member_id peer) { post(news{peer}); }
  void stop() { post(stop_order{}); }

  /// Has `partition::on_wake` called by then. With a delay, only from the partition's own turn.
  void wake(std::chrono::nanoseconds delay);

  /// Runs `then` in its turn, and wakes it. This thread must be free to take that turn.
  void take_back(const std::function<void()>& then);

  /// A thread that has borrowed a turn evicts here once that has ended, so that it cannot outrun
  /// its own evictions.
  void ask_for_room(map_id map);

  /// Readies the cache for a call to one key that is about to be delivered.
  void prefetch(chain_id chain, const wire::work& work, lookup_step step);

  /// Runs `look` in its turn.
  void inspect(std::function<void(partition&)> look) {
    post(homecoming{[this, look = std::move(look)] { look(state()); }});
  }

  /// The users' calls that it has had, a slice of a bulk call counting as one.
  std::uint64_t calls() const noexcept { return calls_.load(std::memory_order_relaxed); }
  std::size_t queued() const noexcept { return queued_.calls(); }

  /// Only while no thread can run the actor.
  const partition& copies() noexcept { return state(); }

  caf::behavior make_behavior() override;

private:
  friend class backlog;

  struct local_call {
    wire::request request;
    call_ptr source;
  };
  struct remote_message {
    std::string payload;
  };
  struct news {
    std::optional<member_id> link = {};
    std::shared_ptr<void> witness = {};
  };
  struct homecoming {
    std::function<void()> then;
  };
  struct alarm {
    /// A bit of `alarms_`.
    std::uint32_t which;
  };

  struct debt {
    /// Whether this thread is in a turn that it has borrowed.
    bool may_owe;
    partition_actor* asked;
    map_id map;
  };
  static inline thread_local constinit debt owed{};
  static void make_room_as_owed();
  /// Runs `action` in a turn that has been borrowed.
  static void as_borrower(const auto& action);

  /// Queues a message that is no slice, and so does not wait for the backlog.
  void post(auto content) {
    send_mail(this, std::move(content));
    leave_backlog();
  }
  void leave_backlog() {
    if (is_deferred_.load() && is_deferred_.exchange(false))
      end_turn(*this);
  }
  void post(auto content, effort expected);
  void defer_again();

  /// Runs `action` on the state, and logs what that throws.
  void work(const auto& action);

  void note_time(const processor_type* type, std::chrono::nanoseconds took) const {
    if (context_.slow != nullptr)
      context_.slow->note(type, took);
  }

  /// False if the call is the grid's own, as a reader's of the journal is.
  bool count(const wire::work& work) noexcept {
    if (work.store == type_id{} || work.store == context_.ledger ||
        work.shape == wire::shape::events)
      return false;
    calls_.store(calls() + 1, std::memory_order_relaxed); // only its turn writes
    return true;
  }

  void welcome(const std::function<void()>& then);
  bool has_room() const noexcept;
  bool may_lend_to(const call& local) const noexcept;
  bool suits_a_borrowed_thread(effort expected) const noexcept {
    return expected.is_small && context_.time.is_quick(expected.processor);
  }
  void handle(const wire::message& message, live_operation* live, effort expected);
  void handle_slice(partition& copies, const wire::message& message,
                    const processor_type& type) const;

  const partition_context context_;
  load queued_;
  std::atomic<std::uint64_t> calls_{0};
  std::atomic<bool> is_used_{false};
  /// The delays for which an alarm is set, each a power of two.
  std::atomic<std::uint32_t> alarms_{0};

  /// Whether its turn has been taken for the backlog.
  std::atomic<bool> is_deferred_{false};
  /// The backlog's lock guards it.
  bool is_in_backlog_ = false;
};

} // namespace partita::detail
