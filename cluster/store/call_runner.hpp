#pragma once

// The bodies of calls, and their results:
//
//   key, survey  key, processor                                        the result
//   keys         keys, shared?, one processor or one for each key      reports
//   scan         processor, the predicate's type and object or none    reports
//   scan         query, and the same                                   what the query writes
//   settle       a key and a processor, again and again                the first failure
//
// A report is a key, an optional error, and without an error the result. A processor that returns
// nothing reports only its errors.

#include "partita/cluster/store/transaction.hpp"
#include "partita/processors/query/reader.hpp"

namespace partita::detail {

/// Throws what a predicate has thrown, as its caller is to read it.
[[noreturn]] void blame_predicate();

bool as_predicate(const auto& test) try { return test(); } catch (...) {
  blame_predicate();
}

/// `runs` is the number of entries that it is for.
std::unique_ptr<any_routine> read_routine(iarchive& in, const processor_type& kind,
                                          std::size_t runs = 1);

/// Reads one slice of a serialized call, and runs it on a shelf.
template <class K, class V>
class call_runner {
public:
  /// Requires that the processor is for this kind of map.
  call_runner(shelf<K, V>& entries, const wire::work& work, const processor_type& kind,
              const catalog& types, execution& run)
      : shelf_(entries), work_(work), kind_(kind), types_(types), run_(run), in_(work.body.bytes) {}

  void execute() {
    if (kind_.kind == routine_kind::query)
      execute_query();
    else if (work_.shape == wire::shape::scan)
      execute_scan();
    else if (work_.shape == wire::shape::keys)
      execute_keys();
    else if (work_.shape == wire::shape::settle)
      execute_staged();
    else
      execute_key();
  }

  /// The entries that `execute` would run on, in order.
  std::vector<target> targets() {
    std::vector<target> found;
    if (work_.shape == wire::shape::scan) {
      static_cast<void>(kind_.load(in_));
      const auto slice = read_slice(false);
      slice.walk([&](position place, std::uint32_t number) {
        if (may_pass(slice, number))
          found.push_back({place, place, std::nullopt});
      });
      return found;
    }
    const auto count = work_.shape == wire::shape::keys ? in_.read<key_count>() : key_count{1};
    for (cursor i = 0; i < count; ++i) {
      const auto key = in_.read<K>();
      if (i < work_.from)
        continue;
      const auto place = key_hash::of(key).place();
      found.push_back({place, i, std::nullopt});
      if (!shelf_.find(place, key))
        found.back().missing_key = detail::to_bytes(key);
    }
    return found;
  }

private:
  using key_count = boost::serialization::collection_size_type;
  using routine_ptr = std::unique_ptr<any_routine>;

  /// The processors that a job has for one key.
  class in_turn final : public routine<K, V> {
  public:
    void run(entry<K, V>& e, result_slot result) const override {
      for (const auto& each : steps) {
        typed(each).run(e, result);
        result.bytes->truncate(0);
      }
    }
    void run_on_backup(entry<K, V>& e) const override {
      for (const auto& each : steps)
        typed(each).run_on_backup(e);
    }
    void save(oarchive& out) const override {
      for (const auto& each : steps)
        typed(each).save(out);
    }

    std::vector<routine_ptr> steps;
  };

  static const routine<K, V>& typed(const routine_ptr& any) noexcept {
    return static_cast<const routine<K, V>&>(*any);
  }

  scan<K, V> read_slice(bool may_take_all) {
    return {shelf_, in_, types_, work_.from, may_take_all, run_};
  }

  void execute_key() {
    const auto key = in_.read<K>();
    const auto processor = read_routine(in_, kind_);
    in_.expect_end();
    run_on_key(shelf_, key_hash::of(key).place(), key, typed(processor), kind_.style,
               {.bytes = &run_.result}, run_);
  }

  void execute_keys() {
    constexpr std::size_t few = 8;
    const auto keys = in_.read<std::vector<K>>();
    const auto from = work_.from;
    // The look-ups wait for memory side by side, and while the processors are read.
    boost::container::small_vector<std::pair<position, maybe_row>, few> found;
    for (auto i = from; i < keys.size() && found.size() <= run_.most_entries; ++i)
      shelf_.prefetch(found.emplace_back(key_hash::of<K>(keys[i]).place(), maybe_row{}).first,
                      lookup_step::index);
    boost::container::small_vector<routine_ptr, few> processors(in_.read<bool>() ? 1 : keys.size());
    for (std::size_t i = 0; i < processors.size(); ++i) {
      if (i == processors.size() / 3)
        for (const auto& each : found)
          shelf_.prefetch(each.first, lookup_step::row);
      processors[i] = read_routine(in_, kind_, keys.size() / processors.size());
    }
    in_.expect_end();
    std::size_t absent = 0;
    for (auto i = from; auto& [place, number] : found) {
      number = shelf_.find(place, keys[i++]);
      absent += number ? 0U : 1U;
    }

    transaction<K, V> changes{shelf_, kind_.style, run_};
    if (!kind_.style.read_only)
      changes.expect_additions(absent);
    for (auto i = from; i < keys.size() && !run_.ends_before(i, i - from); ++i) {
      const auto& [place, number] = found[i - from];
      visit(changes, place, keys[i], number, typed(processors[i % processors.size()]));
    }
    changes.finish();
  }

  void execute_staged() {
    table<K, in_turn> staged;
    while (!in_.at_end()) {
      auto key = in_.read<K>();
      const auto place = key_hash::of(key).place();
      const auto number = staged.find(place, key).value_or(staged.size());
      if (number == staged.size()) {
        static_cast<void>(shelf_.find(place, key)); // which may throw, and readies the cache
        staged.insert(place, std::move(key), {});
      }
      staged[number].second.steps.push_back(read_routine(in_, kind_));
    }
    transaction<K, V> changes{shelf_, kind_.style, run_};
    buffer results;
    for (auto i = work_.from; i < staged.size() && !run_.ends_before(i, i - work_.from); ++i) {
      const auto& [key, processors] = staged[i];
      const auto place = staged.place_of(i);
      if (!changes.visit(place, key, shelf_.find(place, key), processors, {.bytes = &results}) &&
          !run_.failure)
        run_.failure = changes.failure();
    }
    changes.finish();
  }

  void execute_scan() {
    const auto processor = read_routine(in_, kind_, shelf_.rows.size());
    const bool may_ship = run_.tracks && (!run_.digests || kind_.style.in_place);
    const auto slice = read_slice(!kind_.has_result && !may_ship);
    transaction<K, V> changes{shelf_, kind_.style, run_};
    changes.expect(slice.size());
    slice.walk([&](position place, std::uint32_t number) __attribute__((always_inline)) {
      if (passes(slice, number))
        visit(changes, place, shelf_.rows[number].first, number, typed(processor));
    });
    changes.finish();
  }

  void execute_query() {
    const auto loaded = kind_.load(in_);
    auto& reader = static_cast<row_reader<K, V>&>(*loaded);
    const auto slice = read_slice(!kind_.has_result);
    try {
      slice.walk([&](position /*place*/, std::uint32_t number) {
        if (as_predicate([&] { return slice.passes(number); }))
          reader.take(shelf_.rows[number], run_.result);
      });
      reader.finish(run_.result);
    } catch (...) {
      throw current_error(errc::processor_failed);
    }
  }

  bool passes(const scan<K, V>& slice, std::uint32_t number) try {
    return as_predicate([&] { return slice.passes(number); });
  } catch (const error& failure) {
    report(shelf_.rows[number].first, failure);
    return false;
  }

  static bool may_pass(const scan<K, V>& slice, std::uint32_t number) noexcept try {
    return slice.passes(number);
  } catch (...) {
    return true;
  }

  /// Runs the processor on one of many entries, and reports on that.
  [[gnu::always_inline]] void visit(transaction<K, V>& changes, position place, const K& key,
                                    maybe_row number, const routine<K, V>& processor) {
    const auto start = run_.result.size();
    if (kind_.has_result && !run_.is_backup)
      report(key, std::nullopt);
    if (!changes.visit(place, key, number, processor, {.bytes = &run_.result})) {
      run_.result.truncate(start);
      report(key, changes.failure());
    }
  }

  void report(const K& key, const std::optional<error>& failure) {
    oarchive{run_.result} << key << failure;
  }

  shelf<K, V>& shelf_;
  const wire::work& work_;
  const processor_type& kind_;
  const catalog& types_;
  execution& run_;
  iarchive in_;
};

} // namespace partita::detail
