#pragma once

#include "partita/messages/error.hpp"
#include "partita/messages/result.hpp"
#include "partita/processors/table/table.hpp"

#include <iterator>

namespace partita {

/// What a bulk call gives for each key, in no particular order. The keys need no `operator<` and no
/// `std::hash`.
template <class K, class T>
class keyed {
public:
  using value_type = std::pair<K, T>;

  class iterator {
  public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = keyed::value_type;
    using difference_type = std::ptrdiff_t;
    using pointer = const value_type*;
    using reference = const value_type&;

    iterator() = default;
    iterator(const keyed* owner, std::size_t row) : owner_(owner), row_(row) {}

    reference operator*() const { return owner_->rows_[row_]; }
    pointer operator->() const { return &**this; }
    iterator& operator++() { return ++row_, *this; }
    iterator operator++(int) { return {owner_, row_++}; }
    bool operator==(const iterator&) const = default;

  private:
    const keyed* owner_ = nullptr;
    std::size_t row_ = 0;
  };
  using const_iterator = iterator;

  std::size_t size() const noexcept { return rows_.size(); }
  bool empty() const noexcept { return size() == 0; }

  iterator begin() const noexcept { return {this, 0}; }
  iterator end() const noexcept { return {this, size()}; }

  iterator find(const K& key) const {
    return {this, rows_.find(place_of(key), key).value_or(size())};
  }
  bool contains(const K& key) const { return find(key) != end(); }

  /// Throws `no_entry` if there is nothing for `key`.
  const T& at(const K& key) const {
    const auto found = find(key);
    if (found == end())
      throw error{errc::no_entry, "the call gave nothing for this key; ask contains() first"};
    return found->second;
  }

  /// One of the errors among the results, if there is any.
  std::optional<error> first_error() const
    requires detail::is_a<T, result>
  {
    for (const auto& row : *this)
      if (!row.second.has_value())
        return row.second.error();
    return std::nullopt;
  }

  /// Adds the key if it is new. Gives what is held for it, and whether it was.
  std::pair<T&, bool> try_emplace(K key, T value) {
    const auto place = place_of(key);
    if (const auto row = rows_.find(place, key))
      return {rows_[*row].second, false};
    rows_.insert(place, std::move(key), std::move(value));
    return {rows_[size() - 1].second, true};
  }

private:
  /// Not the key's position in its partition: scans give keys in that order, which would crowd.
  static detail::position place_of(const K& key) {
    return static_cast<detail::position>(detail::mix(detail::key_hash::of(key).bits()));
  }

  detail::table<K, T> rows_;
};

/// The result or the error of a processor for each key.
template <class K, class R>
using results = keyed<K, result<R>>;

} // namespace partita
