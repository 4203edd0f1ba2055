#pragma once

#include "partita/messages/archive/iarchive.hpp"
#include "partita/messages/ids.hpp"

namespace partita {

enum class event_kind : std::uint8_t {
  added,
  updated,
  removed,
  expired,
  evicted,
  /// The journal no longer has some events of the partition.
  lost,
  /// The partition has started again empty, and its entries and unread events are gone.
  reset,
};

inline std::string_view to_string(event_kind kind) {
  return std::array{"added", "updated", "removed", "expired", "evicted", "lost", "reset"}.at(
      static_cast<std::size_t>(kind));
}

/// A committed change to an entry, or a gap among those. A gap has no key and no values.
template <class K, class V>
struct event {
  event_kind kind = event_kind::added;
  K key{};
  std::optional<V> old_value = {};
  std::optional<V> value = {};
  /// The `now()` of the call that made the change.
  timestamp time = {};
  partition_id partition = 0;
  /// How many are `lost`, whether or not the reader would have wanted them.
  std::uint64_t lost = 0;

  bool is_gap() const noexcept { return kind >= event_kind::lost; }
  void serialize(auto& ar, unsigned) {
    ar & kind & key & old_value & value & time & partition & lost;
  }
};

namespace detail {

/// An event as a journal keeps it. The values are null where there are none.
template <class K, class V>
void write_event(buffer& out, event_kind kind, timestamp time, const K& key, const V* old_value,
                 const V* value) {
  oarchive archive{out};
  archive << kind << time << key;
  for (const auto* each : {old_value, value})
    if (each != nullptr)
      archive << *each;
}

/// Requires that `read` has no values.
template <class K, class V>
void read_event(std::string_view bytes, event<K, V>& read) {
  iarchive in{bytes};
  in >> read.kind >> read.time >> read.key;
  if (read.kind != event_kind::added)
    in >> read.old_value.emplace();
  if (read.kind <= event_kind::updated)
    in >> read.value.emplace();
  in.expect_end();
}

} // namespace detail
} // namespace partita
