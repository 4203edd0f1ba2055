#pragma once

#include "partita/messages/cluster_map.hpp"

#include <atomic>
#include <mutex>

namespace partita::detail {

/// The latest cluster map that a node has. Any thread may call.
class current_map {
public:
  /// Null until the node has joined.
  map_version get() const {
    const std::scoped_lock lock{mutex_};
    return map_;
  }

  epoch version() const noexcept { return version_.load(); }
  epoch maps_changed() const noexcept { return maps_changed_.load(); }

  /// Gives the one before.
  map_version exchange(map_version later) {
    const std::scoped_lock lock{mutex_};
    version_ = later->version;
    maps_changed_ = later->maps_changed;
    return std::exchange(map_, std::move(later));
  }

private:
  std::atomic<epoch> version_{};
  std::atomic<epoch> maps_changed_{};
  mutable std::mutex mutex_;
  map_version map_;
};

} // namespace partita::detail
