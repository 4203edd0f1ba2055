#pragma once

#include "partita/messages/cluster_map.hpp"

#include <functional>
#include <optional>

namespace partita::detail {

/// A service outside the cluster, such as etcd, that holds the cluster map and knows which members
/// are alive. No call waits. The watcher is told later, one reading at a time and in order.
class keeper {
public:
  /// What it holds, as of a moment after the reading before.
  struct reading {
    /// If set, the rest says nothing, and a write may still apply.
    std::optional<std::string> failure;
    bool answers_write = false;
    bool is_written = false;
    /// Null if it holds none.
    map_version map;
    /// Changes with each write.
    std::uint64_t revision = 0;
    /// The members that have lately shown it life, with their addresses.
    std::map<member_id, std::string> living;
  };

  virtual ~keeper() = default;

  /// Shows this node's life, and gives readings: now and then, and after each of the next two.
  virtual void watch(std::function<void(const reading&)> watcher) = 0;

  virtual void read() = 0;

  /// Writes `next` if the map is still at that revision. Requires that the last write has been
  /// answered.
  virtual void compare_and_set(std::uint64_t revision, map_version next) = 0;

  /// The watcher hears nothing after that.
  virtual void stop() = 0;
};

} // namespace partita::detail
