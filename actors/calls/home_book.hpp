#pragma once

#include "partita/cluster/store/map_home.hpp"

#include <mutex>

namespace partita::detail {

/// Finds and makes the homes of a member's maps. Any thread may call.
class home_book final : public map_homes {
public:
  home_book(member_id self, std::size_t memory_limit, const catalog& types)
      : map_homes(self, memory_limit), types_(types) {}

  std::shared_ptr<map_home> home_of(map_id map, const cluster_map& cluster) override;
  std::shared_ptr<map_home> largest_cache() override;

  void follow(map_version cluster);

private:
  const catalog& types_;
  std::mutex mutex_;
  map_version latest_;
  std::map<map_id, std::weak_ptr<map_home>> homes_;
};

} // namespace partita::detail
