#pragma once

#include "partita/cluster/replication/snapshot.hpp"
#include "partita/cluster/replication/window.hpp"

namespace partita::detail {

/// All that a partition asks of its member.
class replica_host : public store_host {
public:
  virtual member_id self() const noexcept = 0;
  virtual map_version map() const = 0;
  /// The version of `map()`, which is quicker to get.
  virtual epoch latest_epoch() const noexcept = 0;
  virtual bool is_linked_to(member_id peer) const = 0;
  /// Whether the link to `peer` is up and keeps pace.
  virtual bool has_room_for(member_id peer) const noexcept = 0;
  virtual bool is_stopping() const noexcept = 0;
  virtual timestamp wall_time() const noexcept = 0;
  virtual std::uint64_t random() noexcept = 0;
  /// The entries that a slice may give that type before others get their turn.
  virtual std::size_t slice_entries(const processor_type& type) const noexcept = 0;
  /// Has the partition's `on_wake` called, after `delay` at the latest.
  virtual void wake(partition_id partition, std::chrono::nanoseconds delay) = 0;
  /// Has the partition's `make_room` or `on_wake` called, before this thread goes on if it can.
  virtual void ask_for_room(partition_id partition, map_id map) = 0;
  /// Runs `work` where it may take long, and after it `then` and `on_wake` in the partition's turn.
  virtual void offload(partition_id partition, std::function<void()> work,
                       std::function<void()> then) = 0;
  /// A backup could not reproduce an update, and is being repaired.
  virtual void report(const wire::divergence& what) = 0;
  /// The chain has stopped, and its target may take its place.
  virtual void hand_over(wire::chain_at which) = 0;

protected:
  ~replica_host() = default;
};

/// What every copy of a chain holds, whatever its role. Its state is always one that the copy
/// before it has had.
class replica {
public:
  replica(replica_host& member, chain_id which) : host(member), id(which), stores(member, which) {}

  /// Takes its place in the chain as that is now.
  void enter(const detail::chain& now);

  /// The copy that it forwards to. The tail has none.
  const std::optional<member_id>& next() const noexcept { return next_; }

  /// Hands an update that this copy holds to the next one. The tail answers the caller instead.
  void pass_on(const wire::update& update) const;

  /// Sends the next copy all that it may lack, which passes that on in turn. The tail confirms it,
  /// and gives every answer that it holds. This mends whatever has been lost on the way down.
  void level_next();

  /// Takes the entries of a snapshot, and what else it has.
  void load(snapshot taken);

  detail::progress progress() const { return {applied, time, records}; }

  /// For the next snapshot that it sends.
  wire::transfer transfer_header() noexcept {
    return {id, chain.epoch, ++rounds_, 0, 0, {}, stores.known_maps()};
  }

  replica_host& host;
  const chain_id id;
  detail::chain chain;
  store_set stores;
  retry_records records;
  /// The last update that it holds, and the time of the last that had one.
  sequence applied{};
  timestamp time;
  window unconfirmed;
  /// The writers of backing stores that run for it. It keeps the chain until they have ended.
  std::size_t writers = 0;

private:
  void reply(const wire::ticket& ticket, const wire::answer& answer) const;
  void confirm() const;

  std::optional<member_id> next_;
  std::uint64_t rounds_ = 0;
};

/// The answer that `run` gives. A failure takes the place of its result.
wire::answer answer_of(execution& run, wire::verdict success);

} // namespace partita::detail
