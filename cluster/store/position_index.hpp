#pragma once

#include "partita/messages/ids.hpp"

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
  const bucket* seek(position place) const noexcept {
    const auto* at = buckets_.data() + home(place);
    for (int step = 0; step < short_run; ++step, ++at)
      if (at->place >= place)
        return at;
    return seek_far(at, place);
  }

  [[gnu::always_inline]] void prefetch(position place) const noexcept {
    __builtin_prefetch(buckets_.data() + home(place));
  }

  /// The rows from `place` on, in order. If there are more than `count`, the last one given has
  /// another position than the first `count`.
  std::vector<bucket> in_order(position place, std::size_t count) const;

  void insert(position place, std::uint32_t row);
  void erase(position place, std::uint32_t row);
  void renumber(position place, std::uint32_t from, std::uint32_t to) noexcept;

private:
  static constexpr std::uint32_t no_row = std::numeric_limits<std::uint32_t>::max();
  static constexpr int short_run = 16;

  const bucket* end() const noexcept { return buckets_.data() + buckets_.size(); }
  std::size_t home(position place) const noexcept { return (place * homes_) >> 32U; }
  const bucket* seek_far(const bucket* from, position place) const noexcept;
  std::size_t locate(position place, std::uint32_t row) const noexcept;
  void rebuild(std::size_t homes);

  /// `homes_` buckets, then those that ran over, then an empty one.
  std::vector<bucket> buckets_ = std::vector<bucket>(1);
  std::size_t homes_ = 0;
  std::size_t size_ = 0;
};

} // namespace partita::detail
