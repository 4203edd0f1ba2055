#pragma once

#include "partita/actors/calls/admission.hpp"
#include "partita/actors/calls/call_meter.hpp"
#include "partita/actors/calls/partition_actor.hpp"
#include "partita/actors/runtime/current_map.hpp"
#include "partita/cluster/routing/lane.hpp"

namespace partita::detail {

/// What a member's routes share.
struct route_context {
  const current_map& cluster;
  member_id self;
  /// Null for a member on its own.
  transport* links;
  timekeeper& time;
  admission& in_flight;
  const catalog& types;
  spdlog::logger& log;
  call_meter& meter;
  const std::atomic<bool>& is_leaving;
};

/// The way from this node to one chain: a lane that any thread may use.
class alignas(64) route {
public:
  route(const route_context& context, chain_id id, partition_actor& own_copy);

  chain_id id() const noexcept { return id_; }

  /// Whether the chain is this member alone, so that nothing needs to be serialized.
  bool is_local() const noexcept { return is_local_.load(std::memory_order_relaxed); }

  /// Takes up a later version of the map. What is to be sent goes at the next tick.
  void follow(const cluster_map& map);

  /// The link may have lost a call or its answer before.
  void on_link_up(member_id peer);

  /// Runs and finishes `what` on this thread, if its partition is local and idle and no call
  /// that it has to come after is unfinished. One of several slices is left with the next.
  bool try_at_once(call& what, manner how);

  /// Takes a call that has been admitted.
  void submit(call_ptr what);

  /// Sends a call that does nothing, but that the copies answer only once they know the maps that
  /// this node knows.
  using end_handler = std::function<void(const std::optional<error>&)>;
  void pass_through(instant deadline, end_handler on_end);

  void on_reply(const wire::reply& reply);

  /// Ends the calls that are late, and sends those that had to wait. True if any are left.
  bool tick(instant now) {
    if (is_busy_.load())
      return tick_lane(now);
    if (unreleased_.load(std::memory_order_relaxed) > tolerated_result_bytes)
      release_results();
    return false;
  }

  /// Ends every call with `why`, now and from now on.
  void close(const error& why);

  void list_unfinished(std::vector<std::string>& found);

  /// Gives the primary, if it knows one. Throws what a call would be refused with.
  std::optional<member_id> check_open();

private:
  class outlet;

  /// Results that the copies may keep until the next call, which raises the floor anyway.
  static constexpr std::size_t tolerated_result_bytes = 4 * limits::kib;

  /// Runs `action` on the lane under the lock, and then the call that it may have borrowed for.
  void with_lane(const auto& action);
  partition_actor::turn borrow(const call& what, manner how);
  partition_actor::turn try_overtake(const call& what);
  void end(const call_ptr& what, std::optional<error> failure);
  void end(const lane::dropped& call, const error& why);
  void end_all(const std::vector<lane::dropped>& calls, const error& why);
  bool tick_lane(instant now);
  void release_results();

  const route_context& context_;
  const chain_id id_;
  partition_actor& own_copy_;

  std::atomic<bool> is_local_{false};
  std::atomic<bool> is_busy_{false};
  std::mutex mutex_;
  lane lane_;
  /// Empty until the cluster has a map of this family.
  chain chain_;
  /// Zero while this node is voted out.
  epoch registration_{};
  /// Set for good once it is closed, and otherwise while the partition is lost.
  std::optional<error> refusal_;
  /// The bytes of the results that the copies keep for this node although it has them.
  std::atomic<std::size_t> unreleased_{0};
};

} // namespace partita::detail
