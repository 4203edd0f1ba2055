#pragma once

// What the partitions of one member share. Any thread may use these.

#include "partita/messages/cluster_map.hpp"
#include "partita/processors/backing.hpp"

#include <functional>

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
  virtual ~map_home() = default;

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
  virtual void with_backing(const std::function<void(detail::backing&)>& action) = 0;

  const map_id id;
  const map_definition definition;
  const map_options& options = definition.options;

  /// For work that is off its partition's turn, and so cannot look at the cluster map.
  std::atomic<bool> is_destroyed{false};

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
};

/// A home lasts while any store uses it.
class map_homes {
public:
  /// Null if `cluster` has no such map.
  virtual std::shared_ptr<map_home> home_of(map_id map, const cluster_map& cluster) = 0;

  /// The map that has most to evict. Null if none has anything.
  virtual std::shared_ptr<map_home> largest_cache() = 0;

  /// What one copy of a journal may take, so that all together take a quarter of the limit.
  std::uint32_t journal_bytes() const noexcept {
    return journal_bytes_.load(std::memory_order_relaxed);
  }

  /// Of every copy of every map.
  gauge bytes;
  /// Those that are the primaries' of maps that evict.
  std::atomic<std::int64_t> evictable{0};

protected:
  map_homes(member_id self, std::size_t memory_limit);
  ~map_homes() = default;

  void apportion(map_home& home, const cluster_map& cluster) const;
  void apportion_journals(const cluster_map& cluster);

private:
  member_id self_;
  std::atomic<std::uint32_t> journal_bytes_{limits::value_bytes};
};

} // namespace partita::detail
