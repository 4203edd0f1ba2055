#pragma once

// The bodies of calls, and their results:
//
//   key, survey  key, processor                                        the result
//   keys         keys, shared?, one processor or one for each key      reports
//   scan         processor, the predicate's type and object or none    reports
//   settle       a key and a processor, again and again                the first failure
//
// A report is a key, an optional error, and without an error the result. A processor that returns
// nothing reports only its errors.

#include "partita/cluster/store/transaction.hpp"

namespace partita::detail {

template <class K, class V>
class typed_store final : public store {
public:
  static const store_type& type() { return registered<typed_store>::get(); }

  static std::unique_ptr<store_type> describe() {
    return std::make_unique<store_type>(
        "map", parts_of<K, V>(),
        [](iarchive&) -> std::unique_ptr<store> { return std::make_unique<typed_store>(); });
  }

  void execute(const wire::work& work, const processor_type& kind, const catalog& types,
               execution& run) override {
    if (*kind.entry_type.info != typeid(entry<K, V>))
      throw error{errc::map_conflict, "the processor is for a map of other types"};
    iarchive in{work.body.bytes};
    if (work.shape == wire::shape::scan)
      execute_scan(in, work.from, kind, types, run);
    else if (work.shape == wire::shape::keys)
      execute_keys(in, work.from, kind, run);
    else if (work.shape == wire::shape::settle)
      execute_staged(in, work.from, kind, run);
    else
      execute_key(in, kind, run);
  }

  void apply(position place, const K& key, const routine<K, V>& processor,
             const replication_style& style, result_slot result, execution& run) {
    transaction<K, V> changes{rows_, style, run};
    if (!changes.visit(place, key, find(place, key), processor, result))
      run.failure = std::move(changes.failure());
    changes.finish();
  }

  void prefetch(position place, lookup_step step) const noexcept override {
    if (step == lookup_step::index)
      rows_.index().prefetch(place);
    else if (const auto* found = rows_.index().seek(place); !found->is_empty())
      rows_.prefetch(found->row);
  }

  std::size_t size() const noexcept override { return rows_.size(); }

  std::map<std::string, std::string> contents() const override {
    std::map<std::string, std::string> all;
    for (std::size_t number = 0; number < size(); ++number)
      all.emplace(detail::to_bytes(rows_[number].first, form::canonical),
                  detail::to_bytes(rows_[number].second, form::canonical));
    return all;
  }

  void save(position place, buffer& out) const override {
    buffer rows;
    if (const auto held = unread_.find(place); held != unread_.end())
      rows.append(held->second);
    rows_.any_at(place, [&](std::uint32_t number) {
      oarchive{rows} << rows_[number];
      return false;
    });
    oarchive{out} << place << bytes_view{rows.view()};
  }

  cursor save_from(cursor from, std::size_t bytes, buffer& out) const override {
    if (from == 0)
      for (const auto& held : unread_)
        save(held.first, out);
    const auto slice = rows_.index().in_order(static_cast<position>(from), limits::slice_entries);
    for (std::size_t i = 0; i < slice.size(); ++i) {
      if (i + look_ahead < slice.size())
        rows_.prefetch(slice[i + look_ahead].row);
      if (i != 0 && slice[i].place == slice[i - 1].place)
        continue;
      if (i != 0 && (out.size() >= bytes || i >= limits::slice_entries))
        return slice[i].place;
      save(slice[i].place, out);
    }
    return end_of_work;
  }

  std::vector<position> load(std::string_view values) override {
    std::vector<position> places;
    for (iarchive in{values}; !in.at_end();) {
      const auto place = places.emplace_back(in.read<position>());
      const auto rows = in.read<bytes_view>().bytes;
      clear(place);
      try {
        for (iarchive each{rows}; !each.at_end();) {
          auto [key, value] = each.read<std::pair<K, V>>();
          rows_.insert(place, std::move(key), std::move(value));
        }
      } catch (...) {
        clear(place);
        unread_.emplace(place, rows);
      }
    }
    return places;
  }

private:
  using routine_ptr = std::unique_ptr<const routine<K, V>>;

  /// The processors that a job has for one key.
  class in_turn final : public routine<K, V> {
  public:
    void run(entry<K, V>& e, result_slot result) const override {
      for (const auto& each : steps) {
        each->run(e, result);
        result.bytes->truncate(0);
      }
    }
    void run_on_backup(entry<K, V>& e) const override {
      for (const auto& each : steps)
        each->run_on_backup(e);
    }
    void save(oarchive& out) const override {
      for (const auto& each : steps)
        each->save(out);
    }

    std::vector<routine_ptr> steps;
  };

  static constexpr std::size_t look_ahead = 16;

  static routine_ptr read_routine(iarchive& in, const processor_type& kind) {
    return routine_ptr{static_cast<const routine<K, V>*>(kind.load(in).release())};
  }

  void execute_key(iarchive& in, const processor_type& kind, execution& run) {
    const auto key = in.read<K>();
    const auto processor = read_routine(in, kind);
    in.expect_end();
    apply(key_hash::of(key).place(), key, *processor, kind.style, {.bytes = &run.result}, run);
  }

  void execute_keys(iarchive& in, cursor from, const processor_type& kind, execution& run) {
    const auto keys = in.read<std::vector<K>>();
    std::vector<routine_ptr> processors(in.read<bool>() ? 1 : keys.size());
    for (auto& processor : processors)
      processor = read_routine(in, kind);
    in.expect_end();
    std::vector<std::pair<position, std::optional<std::uint32_t>>> found;
    for (auto i = from; i < keys.size(); ++i) {
      const auto place = key_hash::of(keys[i]).place();
      found.emplace_back(place, find(place, keys[i]));
    }

    transaction<K, V> changes{rows_, kind.style, run};
    for (auto i = from; i < keys.size() && !ends_before(i, run); ++i) {
      const auto& [place, number] = found[i - from];
      visit_and_report(changes, place, keys[i], number, *processors[i % processors.size()], kind,
                       run);
    }
    changes.finish();
  }

  void execute_staged(iarchive& in, cursor from, const processor_type& kind, execution& run) {
    table<K, in_turn> staged;
    while (!in.at_end()) {
      auto key = in.read<K>();
      const auto place = key_hash::of(key).place();
      const auto number = staged.find(place, key).value_or(staged.size());
      if (number == staged.size()) {
        static_cast<void>(find(place, key)); // which may throw, and readies the cache
        staged.insert(place, std::move(key), {});
      }
      staged[number].second.steps.push_back(read_routine(in, kind));
    }
    transaction<K, V> changes{rows_, kind.style, run};
    buffer results;
    for (auto i = from; i < staged.size() && !ends_before(i, run); ++i) {
      const auto& [key, processors] = staged[i];
      const auto place = staged.place_of(i);
      if (!changes.visit(place, key, find(place, key), processors, {.bytes = &results}) &&
          !run.failure)
        run.failure = changes.failure();
    }
    changes.finish();
  }

  void execute_scan(iarchive& in, cursor from, const processor_type& kind, const catalog& types,
                    execution& run) {
    const auto processor = read_routine(in, kind);
    std::unique_ptr<filter<K, V>> predicate;
    if (const auto id = in.read<std::optional<type_id>>())
      predicate = types.at<filter<K, V>>(*id).load(in);
    in.expect_end();

    transaction<K, V> changes{rows_, kind.style, run};
    const auto visit = [&](position place, std::uint32_t number) __attribute__((always_inline)) {
      const auto& [key, value] = rows_[number];
      if (!predicate || passes(*predicate, key, value, run))
        visit_and_report(changes, place, key, number, *processor, kind, run);
    };
    if (from == 0 && is_one_slice(kind, run))
      scan_in_memory_order(changes, visit);
    else
      scan_slice(static_cast<position>(from), changes, run, visit);
    changes.finish();
  }

  /// Whether a scan has no reason to stop early: the entries are few and look small, and neither
  /// results nor values have to fit a message.
  bool is_one_slice(const processor_type& kind, const execution& run) const {
    const bool may_ship = run.tracks && (!run.digests || kind.style.in_place);
    return !kind.has_result && !may_ship && run.next == end_of_work && size() != 0 &&
           size() <= limits::slice_entries &&
           detail::is_within(rows_[size() / 2].second, limits::slice_bytes / size());
  }

  void scan_in_memory_order(transaction<K, V>& changes, const auto& visit) {
    changes.expect(size());
    for (std::uint32_t number = 0; number < size(); ++number) {
      if (number + look_ahead < size())
        rows_.prefetch(number + look_ahead);
      visit(rows_.place_of(number), number);
    }
  }

  void scan_slice(position from, transaction<K, V>& changes, execution& run, const auto& visit) {
    const auto slice = rows_.index().in_order(from, limits::slice_entries);
    if (slice.size() > size() / 2)
      rows_.prefetch_all(); // memory is several times as fast in its own order
    changes.expect(slice.size());
    for (std::size_t i = 0, count = slice.size(); i < count; ++i) {
      if (i + look_ahead < count)
        rows_.prefetch(slice[i + look_ahead].row);
      const auto [place, number] = slice[i];
      // A slice never ends between two equal positions.
      if (i != 0 && place != slice[i - 1].place && ends_before(place, run, i))
        break;
      visit(place, number);
    }
  }

  static bool passes(const filter<K, V>& predicate, const K& key, const V& value, execution& run) {
    try {
      return predicate.passes(key, value);
    } catch (...) {
      report(key,
             current_error(errc::processor_failed).within("predicate").with(outcome::not_applied),
             run);
      return false;
    }
  }

  /// A primary ends a slice when it is full, and a backup where the primary did.
  static bool ends_before(cursor at, execution& run, std::size_t visited = 0) {
    if (run.is_backup)
      return at >= run.next;
    const bool is_full = visited >= limits::slice_entries ||
                         run.result.size() + run.written >= 2 * limits::slice_bytes;
    if (is_full)
      run.next = at;
    return is_full;
  }

  [[gnu::always_inline]] static void visit_and_report(transaction<K, V>& changes, position place,
                                                      const K& key,
                                                      std::optional<std::uint32_t> number,
                                                      const routine<K, V>& processor,
                                                      const processor_type& kind, execution& run) {
    const auto start = run.result.size();
    if (kind.has_result && !run.is_backup)
      report(key, std::nullopt, run);
    if (!changes.visit(place, key, number, processor, {.bytes = &run.result})) {
      run.result.truncate(start);
      report(key, changes.failure(), run);
    }
  }

  static void report(const K& key, const std::optional<error>& failure, execution& run) {
    oarchive{run.result} << key << failure;
  }

  std::optional<std::uint32_t> find(position place, const K& key) const {
    if (!unread_.empty() && unread_.contains(place)) [[unlikely]]
      throw error{errc::serialization_failed, "this copy holds the value, but cannot read it"};
    return rows_.find(place, key);
  }

  void clear(position place) {
    unread_.erase(place);
    while (rows_.any_at(place, [&](std::uint32_t number) { return rows_.erase(number), true; })) {
    }
  }

  table<K, V> rows_;
  /// Entries that came from the primary and that this program cannot read. It still holds them.
  std::map<position, std::string> unread_;
};

} // namespace partita::detail
