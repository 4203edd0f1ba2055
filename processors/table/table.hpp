#pragma once

#include "partita/messages/archive/canonical.hpp"
#include "partita/processors/table/maybe_row.hpp"
#include "partita/processors/table/position_index.hpp"
#include "partita/processors/table/prefetch.hpp"

namespace partita::detail {

/// Keys and values as live objects. The rows lie densely in pages, so an entry costs its own size
/// and about twenty bytes, and growth moves no more than the first page.
///
/// Rows are numbered from 0. Erasing one gives its number to the last.
template <class K, class V>
class table {
public:
  using row = std::pair<K, V>;

  std::size_t size() const noexcept { return places_.size(); }

  row& operator[](std::size_t number) noexcept { return pages_[number / page][number % page]; }
  const row& operator[](std::size_t number) const noexcept {
    return pages_[number / page][number % page];
  }

  position place_of(std::size_t number) const noexcept { return places_[number]; }
  const position_index& index() const noexcept { return index_; }

  [[gnu::always_inline]] void prefetch(std::size_t number) const noexcept {
    prefetch_bytes(&(*this)[number], std::min<std::size_t>(sizeof(row), 256));
  }

  [[gnu::always_inline]] void prefetch_all() const noexcept {
    for (const auto& rows : pages_)
      prefetch_bytes(rows.data(), rows.size() * sizeof(row));
  }

  /// `key` is a `K`, or a view of a string.
  template <class Key>
  [[gnu::always_inline]] maybe_row find(position place, const Key& key) const {
    std::uint32_t last = 0;
    const bool found = index_.any_at(place, [&](std::uint32_t number) {
      prefetch(last = number);
      if constexpr (std::is_same_v<Key, std::string_view>)
        return (*this)[number].first == key;
      else
        return detail::same<K>((*this)[number].first, key);
    });
    return found ? last : maybe_row{};
  }

  /// Requires that the key is absent.
  void insert(position place, K key, V value) {
    if (size() == pages_.size() * page)
      pages_.emplace_back().reserve(size() == 0 ? 1 : page);
    pages_.back().emplace_back(std::move(key), std::move(value));
    index_.insert(place, static_cast<std::uint32_t>(size()));
    places_.push_back(place);
  }

  void erase(std::uint32_t number) {
    const auto last = static_cast<std::uint32_t>(size() - 1);
    index_.erase(places_[number], number);
    if (number != last) {
      (*this)[number] = std::move((*this)[last]);
      places_[number] = places_[last];
      index_.renumber(places_[number], last, number);
    }
    places_.pop_back();
    pages_.back().pop_back();
    if (pages_.back().empty())
      pages_.pop_back();
    if (4 * size() < places_.capacity())
      places_.shrink_to_fit();
  }

private:
  static constexpr std::size_t page = 64;

  std::vector<std::vector<row>> pages_;
  std::vector<position> places_;
  position_index index_;
};

} // namespace partita::detail
