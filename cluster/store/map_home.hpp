#pragma once

// What the partitions of one member share. Any thread may use these.

#include "partita/messages/cluster_map.hpp"
#include "partita/processors/backing.hpp"

#include <functional>
#include <mutex>

namespace partita::detail {

/// An amount that is held against a limit. Zero is no limit.
struct gauge {
  std::atomic<std::int64_t> used{0};
  std::atomic<std::int64_t> limit{0};

  bool is_limited() const noexcept { return limit.load(std::memory_order_relaxed) != 0; }
  bool is_past(double times_the_limit = 1) const noexcept {
    const auto most = static_cast<double>(limit.load(std::memory_order_relaxed));
    return most != 0 && static_cast<double>(used.load()) > most * times_the_limit;
  }
};

class map_homes;

/// One map on one member.
class map_home {
public:
  static constexpr std::uint64_t no_rank = std::numeric_limits<std::uint64_t>::max();

  map_home(map_id which, map_definition agreed, std::size_t partitions, map_homes& of_member,
           const catalog& types);

  bool has_limit() const noexcept { return options.max_entries != 0 || options.max_bytes != 0; }
  /// Whether it gives entries up at a limit, and refuses no write.
  bool evicts() const noexcept { return options.cache || options.store; }

  /// Gives the member the share of the limits that it has of the primaries.
  void apportion(double share) noexcept;

  /// The partition with the lowest rank. Requires that it evicts.
  partition_id coldest_partition() const noexcept;

  /// Requires a backing store. Throws `unknown_type` if the program lacks that.
  const backing_type& backing() const;
  /// Runs `action` with a backing store that no other thread is using. One that throws is dropped.
  void with_backing(const std::function<void(detail::backing&)>& action);

  const map_id id;
  const map_definition definition;
  const map_options& options = definition.options;

  /// Of the copies that are primaries.
  gauge entries;
  gauge bytes;
  map_homes& member;

  /// For eviction: a count of uses, the rank of the last victim, and each partition's lowest rank.
  std::atomic<std::uint64_t> uses{0};
  std::atomic<std::uint64_t> last_evicted{0};
  std::vector<std::atomic<std::uint64_t>> coldest;

private:
  const catalog& types_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<detail::backing>> idle_backings_;
};

/// A home lasts while any store uses it.
class map_homes {
public:
  map_homes(member_id self, std::size_t memory_limit, const catalog& types);

  /// Null if `cluster` has no such map.
  std::shared_ptr<map_home> home_of(map_id map, const cluster_map& cluster);

  void follow(map_version cluster);

  /// What one copy of a journal may take, so that all together take a quarter of the limit.
  std::uint32_t journal_bytes() const noexcept {
    return journal_bytes_.load(std::memory_order_relaxed);
  }

  /// The map that has most to evict. Null if none has anything.
  std::shared_ptr<map_home> largest_cache();

  /// Of every copy of every map.
  gauge bytes;
  /// Those that are the primaries' of maps that evict.
  std::atomic<std::int64_t> evictable{0};

private:
  void apportion(map_home& home, const cluster_map& cluster) const;
  void apportion_journals();

  member_id self_;
  const catalog& types_;
  std::atomic<std::uint32_t> journal_bytes_{limits::value_bytes};
  std::mutex mutex_;
  map_version latest_;
  std::map<map_id, std::weak_ptr<map_home>> homes_;
};

} // namespace partita::detail
