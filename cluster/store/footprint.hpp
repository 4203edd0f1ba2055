#pragma once

#include "partita/cluster/store/agenda.hpp"
#include "partita/messages/hash.hpp"
#include "partita/processors/table/maybe_row.hpp"

#include <optional>

namespace partita::detail {

class map_home;
struct gauge;

/// What the rows of one table count against the limits of their map and member, and which of them
/// is to go first. It holds nothing where there is no limit.
class footprint {
public:
  footprint() = default;
  footprint(const footprint&) = delete;
  footprint& operator=(const footprint&) = delete;
  ~footprint();

  /// Both outlive it.
  void attach(map_home& home, agenda& told) noexcept;

  bool is_counted() const noexcept { return home_ != nullptr; }

  // The rest requires that it is counted.

  /// Books what a row is to grow by, until `settle`. Throws `memory_limit` if there is no room.
  void admit(maybe_row number, std::size_t weight);

  /// The row has changed, or is the new last one.
  void set(std::uint32_t number, std::size_t weight);
  void touch(std::uint32_t number) noexcept;
  /// The last row takes its number.
  void erase(std::uint32_t number);

  /// Books what the rows now take, each with so much `more`, and says if any are to be evicted.
  void settle(std::size_t more) noexcept;

  bool is_overfull() const noexcept;
  /// The partition that had better evict than this one, which holds too few to choose from.
  std::optional<partition_id> colder_partition() const noexcept;
  /// The row to evict.
  maybe_row take_victim() noexcept;

private:
  struct amounts {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };

  /// A victim is the coldest of so many rows.
  static constexpr std::size_t sample = 16;

  void book(amounts now, bool as_primary) noexcept;
  [[noreturn]] static void refuse(std::string_view what, const gauge& full);
  /// Whether the map is one of those that evict for the member's sake.
  bool is_among_the_largest() const;
  std::uint32_t coldest_row() noexcept;
  void publish() noexcept;

  map_home* home_ = nullptr;
  agenda* agenda_ = nullptr;
  std::vector<std::uint32_t> weights_;
  std::int64_t total_ = 0;
  amounts booked_;
  bool is_booked_as_primary_ = false;

  /// Only in a map that evicts. The lowest goes first.
  std::vector<std::uint64_t> ranks_;
  /// Rows that are to go for the sake of a backup.
  std::size_t owed_ = 0;
  dice dice_{0};
};

} // namespace partita::detail
