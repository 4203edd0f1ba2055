#pragma once

#include "partita/messages/ids.hpp"

#include <deque>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace partita::detail {

/// The order of the calls that cannot end in one turn, and of those that come after them.
///
/// Each key has a queue, and a call is ready once it heads those of all its keys. Calls join all
/// their queues at once, so none waits for a later one. A scan joins every queue of its map, and
/// no later call gets ready before it has begun.
class waiting_room {
public:
  /// Rises with each call.
  using guest = std::uint64_t;

  bool is_empty() const noexcept { return queues_.empty(); }
  bool is_claimed(map_id map) const noexcept;

  /// The call that heads the queue of a position.
  std::optional<guest> holder_of(map_id map, position place) const;

  void join(guest who, map_id map, std::span<const position> places);
  void join_as_scan(guest who, map_id map);

  /// A scan that is ready takes these positions too, and lets the calls to others go on.
  void begin_scan(guest who, std::span<const position> places);

  /// Requires that it has been ready.
  void leave(guest who);

  std::optional<guest> take_ready();

private:
  /// A position, or else `whole`.
  using seat = std::pair<map_id, cursor>;
  static constexpr cursor whole = end_of_work;

  struct claim {
    map_id map;
    bool is_scan = false;
    std::vector<cursor> places = {};
    /// The queues that it does not head.
    std::size_t blocked = 0;
  };

  void enqueue(guest who, claim& own, cursor place);
  void release(seat taken);

  std::map<guest, claim> claims_;
  std::map<seat, std::list<guest>> queues_;
  std::deque<guest> ready_;
};

} // namespace partita::detail
