#pragma once

#include "partita/actors/calls/admission.hpp"
#include "partita/actors/calls/partition_actor.hpp"
#include "partita/cluster/routing/lane.hpp"

namespace partita::detail {

/// What a member's routes share.
struct route_context {
  const partition_table& table;
  member_id self;
  /// Null for a member on its own.
  transport* links;
  timekeeper& time;
  admission& in_flight;
};

/// The way from this node to one chain: a lane that any thread may use.
class alignas(64) route {
public:
  route(const route_context& context, chain_id id, partition_actor& own_copy);

  const chain_view& chain() const noexcept { return chain_; }

  /// Whether the chain is this member alone, so that nothing needs to be serialized.
  bool is_local() const noexcept { return is_local_; }

  /// Runs and finishes `what` on this thread, if its partition is local and idle and no earlier
  /// call is unfinished.
  bool try_at_once(call& what);

  /// Takes a call that has been admitted.
  void submit(call_ptr what);

  void on_reply(const wire::reply& reply);

  /// Ends the calls that are late, and sends those that had to wait. True if any are left.
  bool tick(instant now);

  /// Ends every call with `why`, now and from now on.
  void close(const error& why);

  void list_unfinished(std::vector<std::string>& found);

  /// Throws what it was closed with.
  void check_open();

private:
  class outlet;

  /// Runs `action` on the lane under the lock, and then the call that it may have borrowed for.
  void with_lane(const auto& action);
  void end(const call_ptr& what, std::optional<error> failure);
  void end_all(const std::vector<lane::dropped>& calls, const error& why);
  void release_results();

  const route_context& context_;
  const chain_id id_;
  const chain_view chain_;
  const bool is_local_;
  partition_actor& own_copy_;

  std::atomic<bool> is_busy_{false};
  std::mutex mutex_;
  lane lane_;
  std::optional<error> closed_;
  /// The bytes of the results that the copies keep for this node although it has them.
  std::atomic<std::size_t> unreleased_{0};
};

} // namespace partita::detail
