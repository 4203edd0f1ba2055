#pragma once

#include <algorithm>
#include <vector>

namespace partita::detail {

/// A sorted set in short arrays. Reading a range of it is several times as fast as in a tree.
template <class T>
class sorted_blocks {
public:
  void insert(T item) {
    if (blocks_.empty())
      return blocks_.emplace_back().push_back(std::move(item));
    const auto block = std::min(block_of(item), std::prev(blocks_.end()));
    block->insert(std::lower_bound(block->begin(), block->end(), item), std::move(item));
    if (block->size() < most)
      return;
    std::vector<T> upper(std::move_iterator{block->begin() + most / 2},
                         std::move_iterator{block->end()});
    block->erase(block->begin() + most / 2, block->end());
    blocks_.insert(std::next(block), std::move(upper));
  }

  void erase(const T& item) {
    const auto block = block_of(item);
    if (block == blocks_.end())
      return;
    block->erase(std::lower_bound(block->begin(), std::prev(block->end()), item));
    if (block->empty())
      blocks_.erase(block);
    else if (4 * block->size() < block->capacity())
      block->shrink_to_fit();
  }

  /// Calls `visit` with each item from the first that is not `is_before`, while it returns true.
  void walk(const auto& is_before, const auto& visit) const {
    const auto ends_before = [&](const std::vector<T>& each) { return is_before(each.back()); };
    const auto first = std::ranges::partition_point(blocks_, ends_before);
    for (auto block = first; block != blocks_.end(); ++block)
      if (!std::all_of(block == first ? std::ranges::partition_point(*block, is_before)
                                      : block->begin(),
                       block->end(), visit))
        return;
  }

private:
  static constexpr std::size_t most = 256;

  /// The first that does not end before `item`.
  auto block_of(const T& item) {
    return std::ranges::partition_point(blocks_, [&](auto& each) { return each.back() < item; });
  }

  /// None is empty.
  std::vector<std::vector<T>> blocks_;
};

} // namespace partita::detail
