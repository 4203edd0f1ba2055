#pragma once

#include "partita/messages/hash.hpp"
#include "partita/processors/table/position_index.hpp"

#include <array>
#include <atomic>

namespace partita::detail {

class map_state;

/// Where a map's index in one partition lay at the last call from this process. A caller reads it
/// without the partition's turn, so that the index is on its way to the cache while the call is.
/// Maps may share one, as nothing rests on its being right.
class signpost {
public:
  static signpost& of(const map_state& map, partition_id partition) noexcept {
    static constinit std::array<signpost, 8192> all{};
    return all[(mix(reinterpret_cast<std::uintptr_t>(&map)) + partition) % all.size()];
  }

  position_index::whereabouts read() const noexcept {
    return {start_.load(std::memory_order_relaxed), homes_.load(std::memory_order_relaxed)};
  }

  void point_to(position_index::whereabouts now) noexcept {
    if (read() == now) // a write would take the line from other cores
      return;
    start_.store(now.start, std::memory_order_relaxed);
    homes_.store(now.homes, std::memory_order_relaxed);
  }

private:
  std::atomic<std::uintptr_t> start_{0};
  std::atomic<std::size_t> homes_{0};
};

} // namespace partita::detail
