#pragma once

#include "partita/cluster/replication/replica.hpp"

#include <set>

namespace partita::detail {

/// A primary's way from its chain to the target.
///
/// While calls go on, it sends the newcomers all entries, and then those that have changed since,
/// one bounded snapshot at a time. For the last few it stops the chain. Once every copy and
/// newcomer is level, it asks for the change, and the chain stays stopped until its epoch ends
/// either way.
class handover {
public:
  explicit handover(replica& copy);

  bool has_stopped_the_chain() const noexcept { return phase_ != phase::copying; }

  void note(map_id map, std::span<const position> changed);

  void on(const wire::receipt& receipt);
  /// The link may have lost something before.
  void on_link_up(member_id peer);
  /// Goes on if it waits for nothing.
  void proceed();

private:
  enum class phase : std::uint8_t { copying, stopped, all_sent, asked };

  void start();
  void stop_the_chain();
  void send_snapshot();
  /// False once there is nothing left to add.
  bool add_to(snapshot& next);

  replica& copy_;
  member_list newcomers_;
  /// Those that lack the snapshot of `round_`, or at the start those with no link.
  member_list awaited_;
  std::uint64_t round_ = 0;
  phase phase_ = phase::copying;
  /// Where the pass over all entries is, until it ends.
  std::optional<std::pair<map_id, cursor>> pass_;
  bool is_first_ = true;
  std::set<std::pair<map_id, position>> changed_;
  std::size_t rounds_of_changes_ = 0;
};

} // namespace partita::detail
