#pragma once

#include "partita/cluster/post.hpp"
#include "partita/cluster/replication/retry_records.hpp"
#include "partita/cluster/store/store_set.hpp"
#include "partita/messages/partition_table.hpp"

namespace partita::detail {

/// All that a partition asks of its member.
class replica_host : public post {
public:
  virtual member_id self() const noexcept = 0;
  virtual const partition_table& table() const noexcept = 0;
  virtual const catalog& types() const noexcept = 0;
  /// Whether the link to `peer` is up and keeps pace.
  virtual bool has_room_for(member_id peer) const noexcept = 0;
  virtual bool is_stopping() const noexcept = 0;
  virtual timestamp wall_time() const noexcept = 0;
  virtual std::uint64_t random() noexcept = 0;
  /// A backup could not reproduce an update, and is being repaired.
  virtual void report(const wire::divergence& what) = 0;

protected:
  ~replica_host() = default;
};

/// What every copy of a chain holds, whatever its role.
struct replica {
  replica(replica_host& member, chain_id which)
      : host(member), id(which), chain(member.table().chain(which)), stores(member.types()) {}

  /// Hands an update that this copy holds to the next one. The tail answers the caller instead.
  void pass_on(const wire::update& update) const;

  replica_host& host;
  const chain_id id;
  const chain_view chain;
  store_set stores;
  retry_records records;
  /// The last update that it holds, and the time of the last that had one.
  sequence applied{};
  timestamp time;
};

/// The answer that `run` gives. A failure takes the place of its result.
wire::answer answer_of(execution& run, wire::verdict success);

} // namespace partita::detail
