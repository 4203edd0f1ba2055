#pragma once

// The indexes of one partition's entries. Each copy makes its own when a predicate first asks for
// it. They only narrow a scan, which still tests each row that they give.

#include "partita/processors/bind.hpp"
#include "partita/processors/query/sorted_blocks.hpp"
#include "partita/processors/table/table.hpp"

namespace partita::detail {

using row_list = std::vector<std::uint32_t>;

/// What `F` gives for a value, or for a key and its value.
template <class F, class K, class V>
decltype(auto) attribute_of(const F& f, const K& key, const V& value) {
  if constexpr (std::is_invocable_v<F&, const V&>)
    return call_shared(f, value);
  else
    return call_shared(f, key, value);
}

/// It follows a table, whose last row takes the number of one that is erased.
template <class K, class V>
class row_index {
public:
  virtual ~row_index() = default;

  /// The row has changed, or is the new last one.
  virtual void set(std::uint32_t number, const K& key, const V& value) = 0;
  virtual void erase(std::uint32_t number) = 0;
};

/// Rows by a hash.
class row_groups {
public:
  void set(std::uint32_t number, std::uint64_t hash);
  void erase(std::uint32_t number);

  /// Appends the rows with that hash. False if `found` would then have more than `most`.
  bool find(std::uint64_t hash, std::size_t most, row_list& found) const;

private:
  struct seat {
    std::uint64_t hash;
    std::uint32_t offset;
  };

  maybe_row group_of(std::uint64_t hash) const;
  void leave(seat taken);

  table<std::uint64_t, row_list> groups_;
  std::vector<seat> seats_;
};

/// A row for which `F` throws is in every answer, so that the scan reports the failure.
template <class K, class V, class F, class T>
class hashed_rows final : public row_index<K, V> {
public:
  void set(std::uint32_t number, const K& key, const V& value) override {
    auto hash = of_failures;
    try {
      hash = key_hash::of<T>(T(attribute_of(F{}, key, value))).bits();
    } catch (...) {
      has_ever_failed_ = true;
    }
    groups_.set(number, hash);
  }
  void erase(std::uint32_t number) override { groups_.erase(number); }

  bool find(std::span<const std::pair<std::uint64_t, T>> wanted, std::size_t most,
            row_list& found) const {
    return (!has_ever_failed_ || groups_.find(of_failures, most, found)) &&
           std::ranges::all_of(wanted,
                               [&](auto& each) { return groups_.find(each.first, most, found); });
  }

private:
  static constexpr std::uint64_t of_failures = 0;

  row_groups groups_;
  bool has_ever_failed_ = false;
};

/// The same by the order of `T`. What has no place in that, as a NaN, counts as a failure.
template <class K, class V, class F, class T>
class ordered_rows final : public row_index<K, V> {
public:
  void set(std::uint32_t number, const K& key, const V& value) override {
    auto now = sort_key(key, value);
    if (number == keys_.size())
      keys_.emplace_back();
    else if (keys_[number] < now || now < keys_[number])
      rows_.erase({std::move(keys_[number]), number});
    else
      return;
    keys_[number] = now;
    rows_.insert({std::move(now), number});
  }

  void erase(std::uint32_t number) override {
    const auto last = static_cast<std::uint32_t>(keys_.size() - 1);
    rows_.erase({std::move(keys_[number]), number});
    if (number != last) {
      rows_.erase({keys_[last], last});
      rows_.insert({keys_[last], number});
      keys_[number] = std::move(keys_[last]);
    }
    keys_.pop_back();
  }

  /// The rows from `low` to `high`, both included, where they are given.
  bool find(const std::optional<T>& low, const std::optional<T>& high, std::size_t most,
            row_list& found) const {
    const auto take = [&](const item& each) {
      return found.push_back(each.row), found.size() <= most;
    };
    rows_.walk([](const item&) { return false; },
               [&](const item& each) { return !each.key && take(each); });
    rows_.walk([&](const item& each) { return !each.key || each.key < low; },
               [&](const item& each) { return !(high && high < each.key) && take(each); });
    return found.size() <= most;
  }

private:
  struct item {
    std::optional<T> key;
    std::uint32_t row;

    bool operator<(const item& other) const {
      return key < other.key || (!(other.key < key) && row < other.row);
    }
  };

  static std::optional<T> sort_key(const K& key, const V& value) noexcept try {
    std::optional<T> made{std::in_place, attribute_of(F{}, key, value)};
    return *made <= *made ? std::move(made) : std::nullopt; // NOLINT(misc-redundant-expression)
  } catch (...) {
    return std::nullopt;
  }

  sorted_blocks<item> rows_;
  std::vector<std::optional<T>> keys_;
};

/// Those of one table.
template <class K, class V>
class index_set {
public:
  /// About what a row takes in one of them.
  static constexpr std::size_t bytes_per_row = 80;

  explicit index_set(const table<K, V>& rows) : rows_(rows) {}

  std::size_t size() const noexcept { return all_.size(); }

  template <class Index>
  const Index& get() {
    for (const auto& [anchor, index] : all_)
      if (anchor == &anchor_of<Index>)
        return static_cast<const Index&>(*index);
    auto made = std::make_unique<Index>();
    for (std::uint32_t number = 0; number < rows_.size(); ++number)
      made->set(number, rows_[number].first, rows_[number].second);
    return static_cast<const Index&>(*all_.emplace_back(&anchor_of<Index>, std::move(made)).second);
  }

  void set(std::uint32_t number) {
    for (const auto& each : all_)
      each.second->set(number, rows_[number].first, rows_[number].second);
  }

  void erase(std::uint32_t number) {
    for (const auto& each : all_)
      each.second->erase(number);
  }

private:
  const table<K, V>& rows_;
  std::vector<std::pair<const void*, std::unique_ptr<row_index<K, V>>>> all_;
};

} // namespace partita::detail
