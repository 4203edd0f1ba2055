#pragma once

#include "partita/actors/events/feed.hpp"
#include "partita/messages/cluster_map.hpp"

namespace partita::detail {

/// The feeds of a node that follow their maps. Any thread may call.
class feed_book {
public:
  void add(const std::shared_ptr<feed>& added);

  void on(const wire::nudge& nudge);
  /// Both have the feeds read again, as a nudge may have been lost.
  void follow(const map_change& change);
  void on_link_up();
  void tick();
  /// Ends every feed. Those that come later end with their first call.
  void close(const error& why);

private:
  /// Those of one map, or all.
  std::vector<std::shared_ptr<feed>> living(std::optional<map_id> map = {});

  std::mutex mutex_;
  /// In the order in which their maps were first listened to.
  std::vector<std::pair<std::shared_ptr<const map_state>, std::vector<std::weak_ptr<feed>>>> feeds_;
};

} // namespace partita::detail
