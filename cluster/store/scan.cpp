#include "partita/cluster/store/scan.hpp"

#include <cmath>

namespace partita::detail {

std::size_t worth_an_index(std::size_t rows) noexcept {
  return static_cast<std::size_t>(std::sqrt(static_cast<double>(rows * limits::slice_entries)));
}

void put_in_order(std::vector<position_index::bucket>& slice, position from) {
  using bucket = position_index::bucket;
  const auto order = [](const bucket& b) { return (std::uint64_t{b.place} << 32U) | b.row; };
  std::erase_if(slice, [&](const bucket& b) { return b.place < from; });
  std::ranges::sort(slice, {}, order);
  slice.erase(std::ranges::unique(slice, {}, order).begin(), slice.end());
}

} // namespace partita::detail
