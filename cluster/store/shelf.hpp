#pragma once

#include "partita/cluster/store/map_store.hpp"
#include "partita/processors/query/indexes.hpp"

namespace partita::detail {

/// What a finished draft does to its entry.
template <class V>
effect effect_of(const draft<V>& change) noexcept {
  if (!change.is_changed())
    return change.is_retimed && change.current() != nullptr ? effect::retime : effect::none;
  if (change.current() != nullptr)
    return effect::set;
  return change.is_evicted ? effect::evict : effect::remove;
}

/// A change that has been checked, without its key and value.
struct checked_change {
  detail::effect effect = effect::none;
  lifetime life = {};
  std::size_t weight = 0;

  bool takes_away() const noexcept { return effect >= effect::remove; }
  event_kind removal() const noexcept {
    return effect == effect::evict ? event_kind::evicted : event_kind::removed;
  }
};

/// The same with them.
template <class K, class V>
struct checked_row {
  position place;
  K key;
  V value;
  checked_change how;
};

/// One map's rows in one partition, with all that follows their changes: expiry, limits, indexes
/// and the journal. While it is plain, a value may be changed with no word to it.
template <class K, class V>
class shelf {
public:
  shelf() = default;
  shelf(const shelf&) = delete;
  shelf& operator=(const shelf&) = delete;
  ~shelf() = default;

  bool is_plain() const noexcept { return !upkeep.is_used() && indexes.size() == 0; }

  /// Throws if this program may hold the row only as bytes.
  maybe_row find(position place, const K& key) const {
    if (!upkeep.unread.empty()) [[unlikely]]
      upkeep.check_readable(place);
    return rows.find(place, key);
  }

  [[gnu::always_inline]] void prefetch(position place, lookup_step step) const noexcept {
    if (step == lookup_step::index)
      rows.index().where().prefetch(place);
    else if (const auto* found = rows.index().seek(place); !found->is_empty())
      rows.prefetch(found->row);
  }

  /// About the memory that the row takes, where that is counted. May throw.
  std::size_t weigh(const K& key, const V& value) const {
    constexpr std::size_t beside_the_row = 32;
    if (!upkeep.footprint.is_counted())
      return 0;
    return sizeof(std::pair<K, V>) + beside_the_row + detail::serialized_size(key) +
           checked_size("value", value, limits::value_bytes);
  }

  /// Throws if there is no room for what the draft has.
  checked_change check(const K& key, maybe_row number, const draft<V>& change) {
    checked_change made{effect_of(change), change.life};
    if (made.effect == effect::set) {
      made.weight = weigh(key, *change.current());
      upkeep.admit(number, made.weight);
    }
    return made;
  }

  // These are followed by `settle`. `insert` and `erase` fire no event.

  void insert(position place, K&& key, V&& value, const checked_change& how) {
    rows.insert(place, std::move(key), std::move(value));
    if (!is_plain() || !how.life.is_endless())
      follow(static_cast<std::uint32_t>(rows.size() - 1), how);
  }

  void erase(std::uint32_t number) {
    upkeep.expiry.erase(number, static_cast<std::uint32_t>(rows.size() - 1));
    if (upkeep.footprint.is_counted())
      upkeep.footprint.erase(number);
    indexes.erase(number);
    rows.erase(number);
  }

  void add(position place, K&& key, V&& value, const checked_change& how, execution& run) {
    if (upkeep.journal != nullptr || run.log != nullptr)
      tell(place, key, event_kind::added, nullptr, &value, how, run);
    insert(place, std::move(key), std::move(value), how);
  }

  /// The row has changed from `old`, or else is about to be erased.
  void revise(std::uint32_t number, const V& old, const checked_change& how, execution& run) {
    const auto& [key, value] = rows[number];
    if (how.takes_away())
      return tell(rows.place_of(number), key, how.removal(), &old, nullptr, how, run);
    tell(rows.place_of(number), key, event_kind::updated, &old, &value, how, run);
    follow(number, how);
  }

  void settle(execution& run) {
    if (upkeep.journal != nullptr)
      upkeep.journal->commit(run);
    settle_accounts();
  }

  void settle_accounts() noexcept {
    if (upkeep.footprint.is_counted())
      upkeep.footprint.settle(indexes.size() * indexes.bytes_per_row);
  }

  // These are whole by themselves.

  /// `value` is null unless it is set.
  void put(position place, K&& key, V* value, const checked_change& how, execution& run) {
    const auto number = rows.find(place, key);
    if (how.effect == effect::none || (!number && how.effect != effect::set))
      return;
    if (number && how.takes_away())
      return drop(*number, how.removal(), run);
    if (!number)
      add(place, std::move(key), std::move(*value), how, run);
    else if (how.effect == effect::retime)
      revise(*number, rows[*number].second, how, run);
    else
      revise(*number, std::exchange(rows[*number].second, std::move(*value)), how, run);
    run.note(upkeep.id, place);
    settle(run);
  }

  void drop(std::uint32_t number, event_kind why, execution& run) {
    const auto place = rows.place_of(number);
    tell(place, rows[number].first, why, &rows[number].second, nullptr, {effect::evict}, run);
    erase(number);
    run.note(upkeep.id, place);
    settle(run);
  }

  table<K, V> rows;
  index_set<K, V> indexes{rows};
  row_upkeep upkeep;

private:
  void follow(std::uint32_t number, const checked_change& how) {
    upkeep.expiry.set(number, how.life);
    if (how.effect != effect::set)
      return;
    if (upkeep.footprint.is_counted())
      upkeep.footprint.set(number, how.weight);
    indexes.set(number);
  }

  [[gnu::noinline]] void tell(position place, const K& key, event_kind kind, const V* old,
                              const V* value, const checked_change& how, execution& run) const {
    if (upkeep.journal != nullptr && how.effect != effect::retime)
      write_event(upkeep.journal->begin(place), kind, run.time(), key, old, value);
    if (run.log != nullptr)
      run.add_to_log({place, detail::to_bytes(key), how.effect,
                      how.effect == effect::set ? detail::to_bytes(*value) : "", how.life});
  }
};

/// A neighbor. The processor works on a copy, which takes the entry's place once all is well.
template <class K, class V>
class typed_loan final : public loan {
public:
  // NOLINTNEXTLINE(modernize-pass-by-value): callers have only a reference
  typed_loan(map_store& store, shelf<K, V>& from, position at, const K& key, maybe_row number,
             execution& run)
      : loan(store, at, run),
        shelf_(from),
        key_(key),
        number_(number),
        copy_(number ? std::make_unique<V>(from.rows[*number].second) : nullptr) {
    from.upkeep.begin(change_, number, run);
  }

  bool has_key(const void* key) const override { return same(key_, *static_cast<const K*>(key)); }
  void* view() noexcept override { return &entry_; }

  void check() override {
    if (change_.is_changed())
      shelf_.upkeep.check_copies();
    if (effect_of(change_) == effect::set)
      run_.written += checked_size("key", key_, limits::key_bytes) +
                      checked_size("value", *change_.current(), limits::value_bytes);
    how_ = shelf_.check(key_, number_, change_);
  }

  void give_back() override { shelf_.put(place, std::move(key_), change_.current(), how_, run_); }

private:
  shelf<K, V>& shelf_;
  K key_;
  maybe_row number_;
  std::unique_ptr<V> copy_;
  std::optional<V> spare_;
  draft<V> change_{copy_.get(), spare_, true};
  entry<K, V> entry_{key_, change_, *this};
  checked_change how_;
};

} // namespace partita::detail
