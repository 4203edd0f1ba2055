#pragma once

#include "partita/cluster/replication/backup.hpp"
#include "partita/cluster/replication/primary.hpp"

namespace partita::detail {

/// One member's copies of one partition: one for each chain that it is part of.
class partition {
public:
  partition(replica_host& host, partition_id id) : host_(host), id_(id) {}

  /// Ignores a message that is not meant for this member's role in the chain.
  void handle(const wire::message& message, live_operation* live = nullptr);

  /// Null unless this member heads the chain of maps with that many `backups`.
  primary* primary_for(std::uint32_t backups);

  /// Null unless this member is in that chain.
  replica* replica_for(std::uint32_t backups);

  /// Those that have been used.
  std::vector<const replica*> replicas() const;

private:
  struct seat {
    seat(replica_host& host, chain_id id);

    replica copy;
    std::variant<backup, primary> role;
  };

  seat* seat_for(std::uint32_t backups) {
    return latest_ != nullptr && latest_backups_ == backups ? latest_ : take_seat(backups);
  }
  seat* take_seat(std::uint32_t backups);

  template <class Role, class Message, class... Extra>
  void give(const Message& message, Extra... extra);

  replica_host& host_;
  partition_id id_;
  std::uint32_t latest_backups_ = 0;
  seat* latest_ = nullptr;
  std::map<std::uint32_t, seat> seats_;
};

} // namespace partita::detail
