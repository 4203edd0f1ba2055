#pragma once

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/pipeline/short_text.hpp"
#include "partita/processors/table/prefetch.hpp"

namespace partita::detail {

/// What is small enough to lie in a table that is half empty.
template <class V>
concept small_and_fixed =
    std::is_trivially_destructible_v<V> && std::semiregular<V> && sizeof(V) <= 48;

/// Stands in for a `group_table` where words are counted. Its rows lie in its buckets, so a look-up
/// misses the cache once and not twice. `V` is `small_and_fixed`.
template <class V>
class short_text_table {
public:
  using row = std::pair<short_text, V>;
  static constexpr bool grows = false;

  void init(const processor_context& context) noexcept { context_ = &context; }

  std::size_t size() const noexcept { return size_; }
  std::size_t bytes() const noexcept { return buckets_.size() * sizeof(row); }

  std::size_t places() const noexcept { return buckets_.size(); }
  row* row_at(std::size_t number) noexcept {
    return is_empty(buckets_[number]) ? nullptr : &buckets_[number];
  }

  [[gnu::always_inline]] static position place_of(const short_text& key) noexcept {
    return static_cast<position>(key.hash());
  }

  [[gnu::always_inline]] V& at(position place, const short_text& key, const auto& make) {
    if (size_ == room_) [[unlikely]]
      grow();
    auto& found = seek(place, key);
    if (is_empty(found)) [[unlikely]] {
      found = {key, make()};
      ++size_;
    }
    return found.second;
  }
  [[gnu::always_inline]] V& at(const short_text& key, const auto& make) {
    return at(place_of(key), key, make);
  }

  bool is_large() const noexcept { return room_ * sizeof(row) > 128 * limits::kib; }
  [[gnu::always_inline]] void prefetch_index(position place) const noexcept {
    prefetch_bytes(&buckets_[place & mask_], sizeof(row));
  }
  static void prefetch_row(position /*place*/) noexcept {}
  static void note_change(std::size_t /*added*/ = 0) noexcept {}

  void clear() {
    context_->release(bytes());
    buckets_ = std::vector<row>{};
    size_ = room_ = mask_ = 0;
  }

private:
  /// No text is so long.
  static constexpr short_text no_key{0, ~std::uint64_t{0}};

  static bool is_empty(const row& bucket) noexcept { return bucket.first.tail == no_key.tail; }

  /// The key's bucket, or the empty one that would take it.
  [[gnu::always_inline]] row& seek(position place, const short_text& key) noexcept {
    for (std::size_t at = place;; ++at) {
      auto& bucket = buckets_[at & mask_];
      if (bucket.first == key || is_empty(bucket)) [[likely]]
        return bucket;
    }
  }

  [[gnu::noinline]] void grow() {
    const auto count = std::max<std::size_t>(2 * buckets_.size(), 16);
    context_->hold(count * sizeof(row) - bytes());
    const auto old = std::exchange(buckets_, std::vector<row>(count, {no_key, V{}}));
    mask_ = count - 1;
    room_ = count / 2;
    for (const auto& each : old)
      if (!is_empty(each))
        seek(place_of(each.first), each.first) = each;
  }

  const processor_context* context_ = nullptr;
  std::vector<row> buckets_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  std::size_t mask_ = 0;
};

} // namespace partita::detail
