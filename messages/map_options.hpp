#pragma once

#include "partita/messages/ids.hpp"
#include "partita/messages/limits.hpp"

#include <string>

namespace partita {

/// Which entry a full cache gives up.
enum class eviction : std::uint8_t { least_recent, least_frequent };

/// A user's loader and writer, as `partita::backed_by` packs it.
struct backing_store {
  detail::type_id type{};
  std::string bytes = {};

  explicit operator bool() const noexcept { return type != detail::type_id{}; }
  bool operator==(const backing_store&) const = default;
  void serialize(auto& ar, unsigned) { ar & type & bytes; }
};

/// How a map is kept. Every node that opens a map must give the same options. Zero means none.
struct map_options {
  /// Copies beside the primary's, as far as there are members to hold them.
  int backups = 1;
  /// While a partition has fewer copies, the primary's included, it refuses writes.
  int min_copies = 1;
  /// A lost partition starts again empty, where that of another map is an error until it is reset.
  /// At a limit it evicts, where another map refuses the write.
  bool cache = false;
  /// An entry expires so long after it was added, unless it is given a life of its own.
  std::chrono::milliseconds life = {};
  /// An entry expires once no call has named its key for so long.
  std::chrono::milliseconds idle_limit = {};
  /// The latest events that each partition keeps for listeners, and the bytes that those may take.
  std::size_t journal = 0;
  std::size_t journal_bytes = 4 * limits::mib;
  /// For the whole map, without its backups.
  std::size_t max_entries = 0;
  std::size_t max_bytes = 0;
  partita::eviction eviction = eviction::least_recent;
  backing_store store = {};

  bool operator==(const map_options&) const = default;
  void serialize(auto& ar, unsigned) {
    ar & backups & min_copies & cache & life & idle_limit & journal & journal_bytes;
    ar & max_entries & max_bytes & eviction & store;
  }
};

namespace detail {

/// Throws `invalid_argument` for an option that makes no sense, and cuts counts to what can be.
map_options checked(map_options options);

/// "1 backup, a life of 500 ms", with what differs from the defaults.
std::string describe(const map_options& options);

} // namespace detail
} // namespace partita
