#pragma once

#include "partita/processors/pipeline/group_table.hpp"

namespace partita::detail {

/// Items that wait for their keys' rows to come into the cache. A look-up in a large table mostly
/// waits for memory, and many can wait side by side.
template <class Item>
class lookahead {
public:
  /// `handle(place, item)` is given each item in order: at once while the table is small, and
  /// otherwise with a later one, or in `drain`.
  [[gnu::always_inline]] void push(const auto& groups, position place, Item&& item,
                                   const auto& handle) {
    if (!groups.is_large())
      return handle(place, std::move(item));
    groups.prefetch_index(place);
    places_[items_.size()] = place;
    items_.push_back(std::move(item));
    if (items_.size() == places_.size())
      drain(groups, handle);
  }

  void drain(const auto& groups, const auto& handle) {
    for (std::size_t i = 0; i < items_.size(); ++i)
      groups.prefetch_row(places_[i]);
    belatedly([&] {
      for (std::size_t i = 0; i < items_.size(); ++i)
        handle(places_[i], std::move(items_[i]));
    });
    items_.clear();
  }

private:
  std::array<position, 64> places_{};
  std::vector<Item> items_;
};

} // namespace partita::detail
