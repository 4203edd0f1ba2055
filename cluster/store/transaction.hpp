#pragma once

#include "partita/cluster/store/digest.hpp"
#include "partita/cluster/store/scan.hpp"

namespace partita::detail {

/// Erasing a row renumbers the last, so the last go first.
void sort_for_erasing(std::vector<std::uint32_t>& numbers);

/// Runs processors on the entries of one slice, each key at most once.
///
/// Each entry changes whole or not at all. Rows are added and erased only in `finish`, so their
/// numbers hold until then, and a backup can still take the whole slice back.
template <class K, class V>
class transaction {
public:
  transaction(shelf<K, V>& entries, const replication_style& style, execution& run)
      : shelf_(entries),
        run_(run),
        is_plain_(entries.is_plain() && run.log == nullptr),
        is_read_only_(style.read_only),
        in_place_(style.in_place && (!run.is_backup || !run.digests) &&
                  entries.upkeep.journal == nullptr && !entries.upkeep.footprint.is_counted()) {}

  /// Runs `processor` on `key`, which is in the row `number` if it has one. False if it failed.
  ///
  /// This is the body of every scan's loop, which inlining makes twice as fast.
  [[gnu::always_inline]] bool visit(position place, const K& key, maybe_row number,
                                    const routine<K, V>& processor, result_slot result) {
    auto* stored = number ? &shelf_.rows[*number].second : nullptr;
    draft<V> change{stored, spare_, in_place_ && stored != nullptr && has_room_to_grow(*stored)};
    if (!is_plain_)
      shelf_.upkeep.begin(change, number, run_);
    try {
      entry<K, V> view{key, change, run_};
      if (!run_.is_backup)
        processor.run(view, result);
      else if (!is_read_only_) // which comes here only to renew an idle limit
        processor.run_on_backup(view);
      if (change.needs_care)
        keep_with_care(place, key, number, change);
      else if (change.is_changed())
        keep(place, key, number, change);
      return true;
    } catch (...) {
      take_back(place, number, change);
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

  void expect_additions(std::size_t entries) { added_.reserve(entries); }

  void finish() {
    run_.digest += values_.finish();
    if (run_.is_backup && run_.digest != run_.expected_digest) {
      for (auto& [number, value] : overwritten_)
        shelf_.rows[number].second = std::move(value);
      for (auto& each : revised_)
        if (each.old)
          shelf_.rows[each.number].second = std::move(*each.old);
    } else if (!is_plain_ || !revised_.empty() || !erased_.empty() || !added_.empty()) {
      commit();
    }
    if (!run_.loans.empty())
      run_.give_back_loans();
  }

private:
  struct revision {
    std::uint32_t number;
    checked_change how;
    /// None if the row still has its old value, or was edited in place.
    std::optional<V> old;
  };

  [[gnu::noinline]] void commit() {
    for (const auto& [number, how, old] : revised_) {
      shelf_.revise(number, old ? *old : shelf_.rows[number].second, how, run_);
      if (how.takes_away())
        erased_.push_back(number);
    }
    sort_for_erasing(erased_);
    for (const auto number : erased_)
      shelf_.erase(number);
    for (auto& [place, key, value, how] : added_)
      shelf_.add(place, std::move(key), std::move(value), how, run_);
    shelf_.settle(run_);
  }

  /// An edit that makes a value too large must be taken back, so a large one is not made in place.
  static bool has_room_to_grow(const V& value) noexcept {
    return detail::is_within(value, limits::value_bytes / 2);
  }

  [[gnu::always_inline]] void keep(position place, const K& key, maybe_row number,
                                   draft<V>& change) {
    const auto digest = inspect(place, change.current());
    if (!number || change.current() == nullptr) [[unlikely]]
      add_or_erase(place, key, number, change.current());
    if (run_.is_backup && number && change.has_backup())
      overwritten_.emplace_back(*number, std::move(*spare_)); // NOLINT(*-unchecked-optional-access)
    note(place, digest);
  }

  [[gnu::noinline]] void add_or_erase(position place, const K& key, maybe_row number, V* value) {
    if (number)
      erased_.push_back(*number);
    else
      added_.push_back({place, key, std::move(*value), {effect::set}});
  }

  /// As `keep`, where the shelf follows the change, or the processor has done more than make it.
  [[gnu::noinline]] void keep_with_care(position place, const K& key, maybe_row number,
                                        draft<V>& change) {
    for (const auto& each : run_.loans)
      each->check();
    if (change.is_changed() && change.life.has_idle_limit())
      change.life.used = run_.time();
    if (const auto how = shelf_.check(key, number, change); how.effect != effect::none) {
      const auto digest = how.effect == effect::retime ? 0 : inspect(place, change.current());
      if (number)
        revise(*number, how, change);
      else
        added_.push_back({place, key, std::move(*change.current()), how});
      note(place, digest + digest_of(place, how));
    }
    // Those of a call to one key may be of this very shelf, and wait for `finish`.
    if (run_.shape != wire::shape::key)
      run_.give_back_loans();
  }

  void revise(std::uint32_t number, const checked_change& how, draft<V>& change) {
    auto& made = revised_.emplace_back(revision{number, how, std::nullopt});
    if (change.has_backup())
      made.old = std::move(spare_);
    if (run_.shape != wire::shape::key && shelf_.upkeep.journal != nullptr)
      run_.written += detail::serialized_size(made.old ? *made.old : shelf_.rows[number].second);
  }

  /// Nothing for what `keep` could have done, as one copy may be plain and another not.
  static std::uint64_t digest_of(position place, const checked_change& how) noexcept {
    const bool is_usual =
        how.effect == effect::remove || (how.effect == effect::set && how.life.is_endless());
    const auto life = how.takes_away() ? lifetime{} : how.life;
    return is_usual ? 0 : hash_bytes({reinterpret_cast<const char*>(&life), sizeof life}, place);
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
    run_.written += values_.add(place, *value);
    return 0;
  }

  void note(position place, std::uint64_t digest) {
    run_.digest += digest;
    if (run_.tracks)
      run_.changed.push_back(place);
  }

  void take_back(position place, maybe_row number, draft<V>& change) {
    change.undo();
    run_.drop_loans();
    const bool is_torn = change.is_changed();
    failure_ = current_error(errc::processor_failed)
                   .with(is_torn ? outcome::unknown : outcome::not_applied);
    // A backup has no limits of its own to fail by, and does not run what only reads.
    run_.must_ship |= is_torn || change.needs_care;
    if (!is_torn || !number)
      return;
    revised_.push_back({*number, {effect::set, shelf_.upkeep.expiry.of(*number)}, std::nullopt});
    note(place, mix(place));
  }

  shelf<K, V>& shelf_;
  execution& run_;
  bool is_plain_;
  bool is_read_only_;
  bool in_place_;
  std::optional<error> failure_;
  std::optional<V> spare_;
  value_digest values_;
  std::vector<checked_row<K, V>> added_;
  std::vector<std::uint32_t> erased_;
  boost::container::small_vector<std::pair<std::uint32_t, V>, 1> overwritten_;
  boost::container::small_vector<revision, 1> revised_;
};

template <class K, class V>
void run_on_key(shelf<K, V>& entries, position place, const K& key, const routine<K, V>& processor,
                const replication_style& style, result_slot result, execution& run) {
  transaction<K, V> changes{entries, style, run};
  if (!changes.visit(place, key, entries.find(place, key), processor, result))
    run.failure = std::move(changes.failure());
  changes.finish();
}

} // namespace partita::detail
