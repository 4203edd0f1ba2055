#pragma once

#include "partita/cluster/store/shelf.hpp"
#include "partita/processors/query/filter.hpp"

namespace partita::detail {

/// Whether `value` can be serialized in so many bytes.
bool is_within(const auto& value, std::size_t bytes) noexcept {
  try {
    return detail::serialized_size(value) <= bytes;
  } catch (...) {
    return false;
  }
}

/// The most rows that are worth asking an index for, as each slice asks for all of them again.
std::size_t worth_an_index(std::size_t rows) noexcept;

/// Sorts `slice` by position, and drops its repeats and what lies before `from`.
void put_in_order(std::vector<position_index::bucket>& slice, position from);

/// The rows that one slice of a scan looks at. With a predicate that an index answers, those are
/// only the ones that may pass.
template <class K, class V>
class scan {
public:
  /// Reads a predicate or none, which ends the body. With `may_take_all`, nothing that the visits
  /// give has to fit a message.
  scan(shelf<K, V>& from, iarchive& in, const catalog& types, cursor start, bool may_take_all,
       execution& run)
      : rows_(from.rows), run_(run), predicate_(filter<K, V>::read(in, types)) {
    in.expect_end();
    if (row_list found;
        predicate_ && predicate_->narrow(from.indexes, worth_an_index(rows_.size()), found)) {
      slice_.reserve(found.size());
      for (const auto number : found) {
        rows_.prefetch(number);
        slice_.push_back({rows_.place_of(number), number});
      }
      put_in_order(slice_, static_cast<position>(start));
      from.settle_accounts();
    } else if (start == 0 && may_take_all && is_one_slice()) {
      is_in_memory_order_ = true;
    } else {
      slice_ = rows_.index().in_order(static_cast<position>(start), run.most_entries);
      if (run.next == end_of_work && slice_.size() > rows_.size() / 2)
        rows_.prefetch_all(); // memory is several times as fast in its own order
    }
  }

  std::size_t size() const noexcept { return is_in_memory_order_ ? rows_.size() : slice_.size(); }

  /// May throw.
  bool passes(std::uint32_t number) const {
    return !predicate_ || predicate_->passes(rows_[number].first, rows_[number].second);
  }

  /// Calls `visit` with the position and the number of each row, until the slice ends.
  [[gnu::always_inline]] void walk(const auto& visit) const {
    if (is_in_memory_order_) {
      for (std::uint32_t number = 0; number < rows_.size(); ++number) {
        if (number + look_ahead < rows_.size())
          rows_.prefetch(number + look_ahead);
        visit(rows_.place_of(number), number);
      }
      return;
    }
    for (std::size_t i = 0, count = slice_.size(); i < count; ++i) {
      if (i + look_ahead < count)
        rows_.prefetch(slice_[i + look_ahead].row);
      const auto [place, number] = slice_[i];
      // A slice never ends between two equal positions.
      if ((i == 0 || place != slice_[i - 1].place) && run_.ends_before(place, i))
        return;
      visit(place, number);
    }
  }

  static constexpr std::size_t look_ahead = 16;

private:
  /// Whether it has no reason to stop early: the entries are few and look small.
  bool is_one_slice() const {
    const auto count = rows_.size();
    return run_.next == end_of_work && count != 0 && count <= run_.most_entries &&
           detail::is_within(rows_[count / 2].second, limits::slice_bytes / count);
  }

  const table<K, V>& rows_;
  execution& run_;
  std::unique_ptr<filter<K, V>> predicate_;
  bool is_in_memory_order_ = false;
  std::vector<position_index::bucket> slice_;
};

} // namespace partita::detail
