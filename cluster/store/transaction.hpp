#pragma once

#include "partita/cluster/store/store.hpp"
#include "partita/processors/table/table.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <functional>

namespace partita::detail {

/// Whether `value` can be serialized in so many bytes.
bool is_within(const auto& value, std::size_t bytes) noexcept {
  try {
    return detail::serialized_size(value) <= bytes;
  } catch (...) {
    return false;
  }
}

/// Runs processors on the entries of one slice, each key at most once.
///
/// Each entry changes whole or not at all. Rows are added and erased only in `finish`, so their
/// numbers hold until then, and a backup can still take the whole slice back.
template <class K, class V>
class transaction {
public:
  transaction(table<K, V>& rows, const replication_style& style, execution& run)
      : rows_(rows), run_(run), in_place_(style.in_place && (!run.is_backup || !run.digests)) {}

  /// Runs `processor` on `key`, which is in the row `number` if it has one. False if it failed.
  ///
  /// This is the body of every scan's loop, which inlining makes twice as fast.
  [[gnu::always_inline]] bool visit(position place, const K& key,
                                    std::optional<std::uint32_t> number,
                                    const routine<K, V>& processor, result_slot result) {
    auto* stored = number ? &rows_[*number].second : nullptr;
    draft<V> change{stored, spare_, in_place_ && stored != nullptr && has_room_to_grow(*stored)};
    try {
      entry<K, V> view{key, change, run_.stamp};
      if (run_.is_backup)
        processor.run_on_backup(view);
      else
        processor.run(view, result);
      if (change.is_changed())
        keep(place, key, number, change);
      return true;
    } catch (...) {
      take_back(place, change);
      return false;
    }
  }

  /// Why the last visit failed.
  std::optional<error>& failure() noexcept { return failure_; }

  /// Makes room for the bookkeeping of `entries` visits.
  void expect(std::size_t entries) {
    if (run_.is_backup)
      overwritten_.reserve(entries);
    if (run_.tracks)
      run_.changed.reserve(entries);
  }

  void finish() {
    hash_scratch();
    if (run_.is_backup && run_.digest != run_.expected_digest) {
      for (auto& [number, value] : overwritten_)
        rows_[number].second = std::move(value);
      return;
    }
    if (!erased_.empty()) {
      std::ranges::sort(erased_, std::greater{});
      for (const auto number : erased_)
        rows_.erase(number);
    }
    for (auto& [place, key, value] : added_)
      rows_.insert(place, std::move(key), std::move(value));
  }

private:
  struct extent {
    position place;
    std::size_t start;
    std::size_t size;
  };

  struct addition {
    position place;
    K key;
    V value;
  };

  /// An edit that makes a value too large must be taken back, so a large one is not made in place.
  static bool has_room_to_grow(const V& value) noexcept {
    return detail::is_within(value, limits::value_bytes / 2);
  }

  [[gnu::always_inline]] void keep(position place, const K& key,
                                   std::optional<std::uint32_t> number, draft<V>& change) {
    const auto digest = inspect(place, change.current());
    if (!number || change.current() == nullptr) [[unlikely]]
      add_or_erase(place, key, number, change.current());
    if (run_.is_backup && number && change.has_backup())
      overwritten_.emplace_back(*number, std::move(*spare_)); // NOLINT(*-unchecked-optional-access)
    note(place, digest);
  }

  void add_or_erase(position place, const K& key, std::optional<std::uint32_t> number, V* value) {
    if (number)
      erased_.push_back(*number);
    else
      added_.push_back({place, key, std::move(*value)});
  }

  /// Checks that the new value could be sent to another copy, and gives its share of the digest,
  /// unless that is added later.
  [[gnu::always_inline]] std::uint64_t inspect(position place, const V* value) {
    if (value == nullptr)
      return mix(~std::uint64_t{place});
    if (!run_.digests) {
      run_.written += checked_size("value", *value, limits::value_bytes);
      return dice{place}.roll();
    }
    add_to_scratch(place, *value);
    return 0;
  }

  /// Values are hashed many at a time, as reading bytes that have only just been written stalls.
  void add_to_scratch(position place, const V& value) {
    constexpr std::size_t batch_bytes = 2 * limits::kib;
    if (unhashed_.size() == unhashed_.capacity() || scratch_.size() > batch_bytes)
      hash_scratch();
    const auto start = scratch_.size();
    serializing("value", [&] { oarchive{scratch_, form::canonical} << value; });
    const auto bytes = scratch_.size() - start;
    check_size("value", bytes, limits::value_bytes);
    run_.written += bytes;
    unhashed_.push_back({place, start, bytes});
  }

  void hash_scratch() noexcept {
    for (const auto& [place, start, size] : unhashed_)
      run_.digest += hash_bytes({scratch_.data() + start, size}, place);
    unhashed_.clear();
    scratch_.truncate(0);
  }

  void note(position place, std::uint64_t digest) {
    run_.digest += digest;
    if (run_.tracks)
      run_.changed.push_back(place);
  }

  void take_back(position place, draft<V>& change) {
    change.undo();
    const bool is_torn = change.is_changed();
    failure_ = current_error(errc::processor_failed)
                   .with(is_torn ? outcome::unknown : outcome::not_applied);
    if (is_torn) {
      run_.is_torn = true;
      note(place, mix(place));
    }
  }

  table<K, V>& rows_;
  execution& run_;
  bool in_place_;
  std::optional<error> failure_;
  std::optional<V> spare_;
  buffer scratch_;
  boost::container::static_vector<extent, 32> unhashed_;
  std::vector<addition> added_;
  std::vector<std::uint32_t> erased_;
  boost::container::small_vector<std::pair<std::uint32_t, V>, 1> overwritten_;
};

} // namespace partita::detail
