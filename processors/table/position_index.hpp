#pragma once

#include "partita/messages/ids.hpp"

#include <bit>
#include <vector>

namespace partita::detail {

/// A hash index from positions to row numbers that is also sorted by position.
///
/// A bucket's home rises with its position, and collisions are kept in order, so walking the array
/// gives the order that all copies of a partition share, whatever their history and capacity.
class position_index {
public:
  struct bucket {
    position place = std::numeric_limits<position>::max();
    std::uint32_t row = no_row;

    bool is_empty() const noexcept { return row == no_row; }
  };

  /// The first bucket that may hold `place`. Those with that position follow each other from there.
  /// It is valid to read on until a bucket is empty.
  [[gnu::always_inline]] const bucket* seek(position place) const noexcept {
    const auto* at = buckets_.data() + home(place);
    // Those before it are counted, as a branch on each would often be mispredicted.
    const auto is_before = [&](std::size_t step) { return at[step].place < place ? 1 : 0; };
    at += is_before(0) + is_before(1) + is_before(2) + is_before(3);
    return at->place >= place ? at : seek_far(at, place);
  }

  /// Calls `visit` with the number of each row at `place`, until it returns true.
  [[gnu::always_inline]] bool any_at(position place, const auto& visit) const {
    for (const auto* at = seek(place); at->place == place && !at->is_empty(); ++at)
      if (visit(at->row))
        return true;
    return false;
  }

  /// Where the buckets lie. A copy that has gone out of date fetches the wrong line, and no worse.
  struct whereabouts {
    std::uintptr_t start = 0;
    std::size_t homes = 0;

    bool operator==(const whereabouts&) const = default;

    [[gnu::always_inline]] void prefetch(position place) const noexcept {
      const auto at = start + home(place, homes) * sizeof(bucket);
      __builtin_prefetch(std::bit_cast<const void*>(at));
      __builtin_prefetch(std::bit_cast<const void*>(at + (margin - 2) * sizeof(bucket)));
    }
  };

  whereabouts where() const noexcept {
    return {reinterpret_cast<std::uintptr_t>(buckets_.data()), homes_};
  }

  /// The rows from `place` on, in order. If there are more than `count`, the last one given has
  /// another position than the first `count`.
  std::vector<bucket> in_order(position place, std::size_t count) const;

  void insert(position place, std::uint32_t row);
  void erase(position place, std::uint32_t row);
  void renumber(position place, std::uint32_t from, std::uint32_t to) noexcept;

private:
  static constexpr std::uint32_t no_row = std::numeric_limits<std::uint32_t>::max();
  /// Buckets that can be read after any home.
  static constexpr std::size_t margin = 5;

  const bucket* end() const noexcept { return buckets_.data() + buckets_.size(); }
  static std::size_t home(position place, std::size_t homes) noexcept {
    return (place * homes) >> 32U;
  }
  std::size_t home(position place) const noexcept { return home(place, homes_); }
  const bucket* seek_far(const bucket* from, position place) const noexcept;
  std::size_t locate(position place, std::uint32_t row) const noexcept;
  void rebuild(std::size_t homes);

  /// `homes_` buckets, then those that ran over, then at least one that is empty.
  std::vector<bucket> buckets_ = std::vector<bucket>(margin);
  std::size_t homes_ = 0;
  std::size_t size_ = 0;
};

} // namespace partita::detail
