#pragma once

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/jobs/items.hpp"
#include "partita/processors/table/table.hpp"

namespace partita::detail {

/// What a processor keeps for each key, counted against the job's memory. A key may be looked up by
/// a view of it.
template <class K, class V>
class group_table {
public:
  /// Whether a value can take more memory than it did at first.
  static constexpr bool grows = !std::is_trivially_destructible_v<V>;

  void init(const processor_context& context) noexcept { context_ = &context; }

  std::size_t size() const noexcept { return rows_.size(); }
  std::size_t bytes() const noexcept { return bytes_; }
  std::pair<K, V>& operator[](std::size_t number) noexcept { return rows_[number]; }

  /// For walking a table that may have gaps. This one has none.
  std::size_t places() const noexcept { return size(); }
  std::pair<K, V>* row_at(std::size_t number) noexcept { return &rows_[number]; }

  /// Not the key's position in its partition: a map gives its keys in that order, which would
  /// crowd.
  static position place_of(const auto& key) {
    return static_cast<position>(mix(hash_of(key).bits()));
  }

  /// Null if the key has no value.
  const V* find(position place, const auto& key) const {
    const auto number = row_of(place, key);
    return number ? &rows_[*number].second : nullptr;
  }

  /// Gives the key the value `make()` if it has none.
  template <class Key>
  [[gnu::always_inline]] V& at(position place, Key&& key, const auto& make) {
    if (const auto number = row_of(place, key)) [[likely]]
      return rows_[*number].second;
    return add(place, own(std::forward<Key>(key)), make());
  }
  template <class Key>
  [[gnu::always_inline]] V& at(Key&& key, const auto& make) {
    const auto place = place_of(key);
    return at(place, std::forward<Key>(key), make);
  }

  template <class Key>
  [[gnu::always_inline]] maybe_row row_of(position place, const Key& key) const {
    if constexpr (has_views<Key> && !std::is_same_v<Key, std::string_view>)
      return rows_.find(place, own(key));
    else
      return rows_.find(place, key);
  }

  /// The last row takes its number.
  void erase(std::size_t number) {
    const auto share = size() == 1 ? bytes_ : std::min(bytes_, weight_of_row(number));
    bytes_ -= share;
    context_->release(share);
    rows_.erase(static_cast<std::uint32_t>(number));
  }

  position place_at(std::size_t number) const noexcept { return rows_.place_of(number); }

  /// Whether it has outgrown the nearest caches.
  bool is_large() const noexcept { return bytes_ > 512 * limits::kib; }
  [[gnu::always_inline]] void prefetch_index(position place) const noexcept {
    rows_.index().where().prefetch(place);
  }
  [[gnu::always_inline]] void prefetch_row(position place) const noexcept {
    if (const auto* found = rows_.index().seek(place); found->place == place && !found->is_empty())
      rows_.prefetch(found->row);
  }

  /// Follows each change to a value, with the bytes that it has added, if those are known. The
  /// values are weighed again whenever they may have grown by a quarter.
  void note_change(std::size_t added = 0) {
    if constexpr (grows) {
      unweighed_ += added;
      if (++changes_ >= next_weighing_ || unweighed_ > bytes_ / 4)
        weigh();
    }
  }

  void clear() {
    rows_ = {};
    changes_ = next_weighing_ = 0;
    context_->release(std::exchange(bytes_, 0));
  }

private:
  /// What the table itself takes for each row.
  static constexpr std::size_t overhead = 20;

  std::size_t weight_of_row(std::size_t number) const {
    return overhead + weight_of(rows_[number].first) + weight_of(rows_[number].second);
  }

  [[gnu::noinline]] V& add(position place, K key, V value) {
    const auto weight = overhead + weight_of(key) + weight_of(value);
    context_->hold(weight);
    bytes_ += weight;
    rows_.insert(place, std::move(key), std::move(value));
    return rows_[size() - 1].second;
  }

  [[gnu::noinline]] void weigh() {
    std::size_t now = 0;
    for (std::size_t number = 0; number < size(); ++number)
      now += weight_of_row(number);
    context_->release(std::exchange(bytes_, now));
    context_->hold(now);
    unweighed_ = 0;
    next_weighing_ = changes_ + std::min(changes_ / 4, bytes_); // a stream has no last change
  }

  const processor_context* context_ = nullptr;
  table<K, V> rows_;
  std::size_t bytes_ = 0;
  std::size_t unweighed_ = 0;
  std::size_t changes_ = 0;
  std::size_t next_weighing_ = 0;
};

} // namespace partita::detail
