#pragma once

#include "partita/cluster/replication/replica.hpp"

namespace partita::detail {

/// A copy behind the primary. It runs each update and passes it on.
///
/// It takes no update but the very next. So after one that was lost, or whose outcome it could not
/// repeat and took back, it stands still until the copy before it levels it.
class backup {
public:
  explicit backup(replica& copy) : copy_(copy), memory_(copy.host.homes().bytes) {}

  void on(const wire::update& update);
  void on(const wire::transfer& piece);
  /// The link may have lost something before.
  void on_link_up(member_id peer) noexcept {
    if (peer == copy_.chain.primary() && memory_.is_limited())
      has_told_crowded_.reset();
  }

private:
  /// Why the update could not be reproduced, if so.
  std::optional<std::string> apply(const wire::update& update);
  void tell_of_crowding();
  void survey(wire::update update);

  replica& copy_;
  const gauge& memory_;
  std::optional<bool> has_told_crowded_ = false;
  snapshot_reader reader_;
};

/// A member that is to become a copy. It only takes the primary's snapshots.
class newcomer {
public:
  explicit newcomer(replica& copy) : copy_(copy) {}

  void on(const wire::transfer& piece);

private:
  replica& copy_;
  snapshot_reader reader_;
  std::uint64_t round_ = 0;
};

} // namespace partita::detail
