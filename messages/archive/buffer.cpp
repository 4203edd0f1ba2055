#include "partita/messages/archive/buffer.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace partita::detail {

void buffer::grow(std::size_t needed) {
  const auto capacity = std::max(needed, 2 * capacity_);
  auto larger = std::make_unique_for_overwrite<char[]>(capacity); // NOLINT(*-c-arrays)
  std::memcpy(larger.get(), data_, size_);
  large_ = std::move(larger);
  data_ = large_.get();
  capacity_ = capacity;
}

void buffer::swap(buffer& other) noexcept {
  std::swap(small_, other.small_);
  std::swap(large_, other.large_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  for (auto* each : {this, &other})
    each->data_ = each->large_ ? each->large_.get() : each->small_.data();
}

void sort_pieces(buffer& bytes, std::size_t start, std::span<const std::size_t> ends) {
  const std::string unsorted{bytes.view().substr(start)};
  std::vector<std::string_view> pieces;
  pieces.reserve(ends.size());
  auto begin = start;
  for (const auto end : ends) {
    pieces.push_back(std::string_view{unsorted}.substr(begin - start, end - begin));
    begin = end;
  }
  std::ranges::sort(pieces);
  bytes.truncate(start);
  for (const auto piece : pieces)
    bytes.append(piece);
}

} // namespace partita::detail
