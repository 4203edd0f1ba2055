#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <utility>

namespace partita {

/// One start of one process. It is random, so that a restart cannot pass for its predecessor.
enum class member_id : std::uint64_t {};

/// Random.
enum class job_id : std::uint64_t {};

using partition_id = std::uint32_t;

/// Wall-clock time, as processors see it.
using timestamp = std::chrono::system_clock::time_point;

namespace detail {

/// Monotonic time, for deadlines. It never leaves its node.
using instant = std::chrono::steady_clock::time_point;

/// One map, from when it is made until it is destroyed.
enum class map_id : std::uint64_t {};
/// The hash of a registered type's name.
enum class type_id : std::uint64_t {};

/// Random, and never zero.
enum class cluster_id : std::uint64_t {};

/// A version of the cluster map. That of a chain is the one in which the chain last changed.
enum class epoch : std::uint64_t {};
/// The time of one leader of the cluster.
enum class term : std::uint64_t {};
/// The place of an update in its chain, from 1.
enum class sequence : std::uint64_t {};
/// The place of a call among those of one node to one chain, from 0.
enum class call_number : std::uint64_t {};

template <class Counter>
constexpr Counter successor(Counter x) {
  return Counter{static_cast<std::uint64_t>(x) + 1};
}

template <class Counter>
constexpr std::uint64_t steps_between(Counter first, Counter last) {
  return static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first);
}

/// The maps that share their chains.
struct family {
  static constexpr bool travels_as_bytes = true;

  std::uint16_t backups = 1;
  std::uint16_t is_cache = 0;

  auto operator<=>(const family&) const = default;
};

struct chain_id {
  static constexpr bool travels_as_bytes = true;

  partition_id partition = 0;
  detail::family family;

  auto operator<=>(const chain_id&) const = default;
};

/// The stores of a chain have the ids of their maps, which are odd. A map's journal has the even id
/// before it, and the smallest ids are for what belongs to no map.
constexpr map_id map_of(std::uint64_t hash) {
  return map_id{hash | 1U | (std::uint64_t{1} << 63U)};
}
constexpr map_id journal_of(map_id map) {
  return map_id{static_cast<std::uint64_t>(map) - 1};
}
constexpr map_id owner_of(map_id store) {
  return map_of(static_cast<std::uint64_t>(store));
}
constexpr bool belongs_to_a_map(map_id store) {
  return static_cast<std::int64_t>(store) < 0;
}

/// Where a key lies in its partition. Every copy keeps its entries in this order.
using position = std::uint32_t;

/// How far a call that works in slices has come.
using cursor = std::uint64_t;
inline constexpr cursor end_of_work = std::numeric_limits<cursor>::max();

} // namespace detail
} // namespace partita
