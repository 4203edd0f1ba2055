#pragma once

#include "partita/cluster/replication/backup.hpp"
#include "partita/cluster/replication/primary.hpp"

namespace partita::detail {

/// One member's copies of one partition: one for each chain that it is part of, or is to be.
class partition {
public:
  partition(replica_host& host, partition_id id) : host_(host), id_(id) {}

  /// Drops a message of an old epoch, and keeps one of a later until the member has that map.
  void handle(const wire::message& message, live_operation* live = nullptr);

  /// Takes up the member's latest map. Whatever handles a message does that first.
  void catch_up() {
    if (host_.latest_epoch() != epoch_) [[unlikely]]
      follow(host_.map());
  }

  /// The link may have lost something before.
  void on_link_up(member_id peer);

  /// Lets its primaries do what has come due.
  void on_wake();
  void make_room(map_id map);

  /// Null unless this member heads the chain.
  primary* primary_for(family kin);

  /// The same as of the map that it has taken up.
  primary* known_primary(family kin);

  /// Null unless that is the copy that was used last.
  const replica* recent(family kin) const noexcept {
    return latest_ != nullptr && latest_family_ == kin ? &latest_->copy : nullptr;
  }

  /// Those that have been used.
  std::vector<const replica*> replicas() const;

private:
  struct seat {
    seat(replica_host& host, chain_id id) : copy(host, id) {}
    void enter(const chain& now);

    replica copy;
    std::variant<std::monostate, backup, primary, newcomer> role;
  };

  seat* seat_for(family kin) {
    return latest_ != nullptr && latest_family_ == kin ? latest_ : take_seat(kin);
  }
  seat* take_seat(family kin);

  void follow(map_version map);
  void keep_for_later(const wire::message& message);
  void refuse(const wire::request& request) const;

  template <class Message>
  void give(const Message& content, const wire::message& whole, live_operation* live);

  replica_host& host_;
  partition_id id_;
  family latest_family_;
  seat* latest_ = nullptr;
  /// Of `map_`.
  epoch epoch_{};
  map_version map_;
  std::map<family, seat> seats_;
  /// Serialized.
  std::vector<std::string> early_;
  std::size_t early_bytes_ = 0;
};

} // namespace partita::detail
