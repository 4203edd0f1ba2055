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

template <class K, class V>
class typed_store final : public map_store {
public:
  static const store_type& type() { return registered<typed_store>::get(); }
  static std::unique_ptr<store_type> describe() { return describe_store<typed_store, K, V>("map"); }

  typed_store() : map_store(shelf_.upkeep) {}

  void execute(const wire::work& work, const processor_type& kind, const catalog& types,
               execution& run) override {
    check_fit(kind);
    iarchive in{work.body.bytes};
    if (work.shape == wire::shape::scan)
      check_readable();
    if (kind.kind == routine_kind::query)
      execute_query(in, work.from, kind, types, run);
    else if (work.shape == wire::shape::scan)
      execute_scan(in, work.from, kind, types, run);
    else if (work.shape == wire::shape::keys)
      execute_keys(in, work.from, kind, run);
    else if (work.shape == wire::shape::settle)
      execute_staged(in, work.from, kind, run);
    else
      execute_key(in, kind, run);
  }

  void execute(position place, const K& key, const routine<K, V>& processor,
               const replication_style& style, result_slot result, execution& run) {
    transaction<K, V> changes{shelf_, style, run};
    if (!changes.visit(place, key, find(place, key), processor, result))
      run.failure = std::move(changes.failure());
    changes.finish();
  }

  std::vector<target> targets(const wire::work& work, const processor_type& kind,
                              const catalog& types, execution& run) override {
    check_fit(kind);
    iarchive in{work.body.bytes};
    std::vector<target> found;
    if (work.shape == wire::shape::scan) {
      check_readable();
      static_cast<void>(kind.load(in));
      const scan<K, V> slice{shelf_, in, types, work.from, false, run};
      slice.walk([&](position place, std::uint32_t number) {
        if (may_pass(slice, number))
          found.push_back({place, place, std::nullopt});
      });
      return found;
    }
    const auto keys =
        work.shape == wire::shape::keys ? in.read<std::vector<K>>() : std::vector<K>{in.read<K>()};
    for (auto i = work.from; i < keys.size(); ++i) {
      const auto place = key_hash::of<K>(keys[i]).place();
      found.push_back({place, i, std::nullopt});
      if (!find(place, keys[i]))
        found.back().missing_key = detail::to_bytes<K>(keys[i]);
    }
    return found;
  }

  void apply(std::span<const change> changes, execution& run) override {
    std::vector<std::tuple<K, V, checked_change>> checked;
    checked.reserve(changes.size());
    try {
      for (const auto& each : changes) {
        auto& [key, value, how] = checked.emplace_back();
        key = from_bytes<K>(each.key);
        how = {each.effect, each.life ? *each.life : upkeep.expiry.fresh(run)};
        if (each.effect == effect::set) {
          value = from_bytes<V>(each.value);
          upkeep.admit(find(each.place, key), how.weight = shelf_.weigh(key, value));
        }
      }
    } catch (...) {
      settle_accounts();
      throw;
    }
    for (std::size_t i = 0; auto& [key, value, how] : checked)
      shelf_.put(changes[i++].place, std::move(key), &value, how, run);
  }

  void check_readable() const override {
    if (!unread_.empty())
      throw unreadable_entry();
  }

  wire::checksum checksum(cursor from, execution& run) const override {
    check_readable();
    wire::checksum sum;
    const auto slice = rows_.index().in_order(static_cast<position>(from), run.most_entries);
    for (std::size_t i = 0; i < slice.size(); ++i) {
      if ((i == 0 || slice[i].place != slice[i - 1].place) && run.ends_before(slice[i].place, i))
        break;
      const auto [key, value] = canonical(slice[i].row);
      run.written += value.size();
      sum = {sum.entries + 1, sum.digest + hash_bytes(value, hash_bytes(key))};
    }
    return sum;
  }

  const std::type_info& entry_type() const noexcept override { return typeid(entry<K, V>); }

  std::unique_ptr<loan> lend(const neighbor_address& where, execution& run) override {
    const auto& key = *static_cast<const K*>(where.key);
    const auto place = where.hash.place();
    return make_as<loan, typed_loan<K, V>>(*this, shelf_, place, key, find(place, key), run);
  }

  journal::sieve read_sieve(iarchive& in, const catalog& types) const override {
    const auto only = in.read<std::optional<K>>();
    const std::shared_ptr predicate = filter<K, V>::read(in, types);
    in.expect_end();
    if (!only && !predicate)
      return {};
    return [=](std::string_view bytes) {
      const auto seen = read_event<K, V>(bytes);
      const auto passes = [&](const std::optional<V>& value) {
        return value && as_predicate([&] { return predicate->passes(seen.key, *value); });
      };
      return (!only || same(*only, seen.key)) &&
             (!predicate || passes(seen.old_value) || passes(seen.value));
    };
  }

  void settle_accounts() noexcept override { shelf_.settle_accounts(); }

  void prefetch(position place, lookup_step step) const noexcept override {
    if (step == lookup_step::index)
      rows_.index().prefetch(place);
    else if (const auto* found = rows_.index().seek(place); !found->is_empty())
      rows_.prefetch(found->row);
  }

  std::size_t size() const noexcept override { return rows_.size(); }

  std::map<std::string, std::string> contents() const override {
    std::map<std::string, std::string> all;
    for (std::uint32_t number = 0; number < size(); ++number)
      all.insert(canonical(number));
    return all;
  }

  void save(position place, buffer& out) const override {
    buffer rows;
    if (const auto held = unread_.find(place); held != unread_.end())
      rows.append(held->second);
    rows_.any_at(place, [&](std::uint32_t number) {
      oarchive{rows} << rows_[number] << life_of(number);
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
          const auto life = each.read<std::optional<lifetime>>().value_or(lifetime{});
          const auto weight = shelf_.weigh(key, value);
          shelf_.insert(place, std::move(key), std::move(value), {effect::set, life, weight});
        }
      } catch (...) {
        clear(place);
        unread_.emplace(place, rows);
      }
    }
    settle_accounts();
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

  static constexpr std::size_t look_ahead = scan<K, V>::look_ahead;

  void drop(std::uint32_t number, event_kind why, execution& run) override {
    shelf_.drop(number, why, run);
  }

  std::optional<lifetime> life_of(std::uint32_t number) const noexcept {
    const auto life = upkeep.expiry.of(number);
    return life.is_endless() ? std::nullopt : std::optional{life};
  }

  /// The key, and the value with its life.
  std::pair<std::string, std::string> canonical(std::uint32_t number) const {
    return {detail::to_bytes(rows_[number].first, form::canonical),
            detail::to_bytes(rows_[number].second, form::canonical) +
                detail::to_bytes(life_of(number))};
  }

  static void check_fit(const processor_type& kind) {
    if (*kind.entry_type.info != typeid(entry<K, V>))
      throw error{errc::map_conflict, "the processor is for a map of other types"};
  }

  /// `runs` is the number of entries that it is for.
  static routine_ptr read_routine(iarchive& in, const processor_type& kind, std::size_t runs = 1) {
    auto loaded = kind.load(in);
    loaded->is_for_one_run = runs == 1;
    return routine_ptr{static_cast<const routine<K, V>*>(loaded.release())};
  }

  void execute_key(iarchive& in, const processor_type& kind, execution& run) {
    const auto key = in.read<K>();
    const auto processor = read_routine(in, kind);
    in.expect_end();
    execute(key_hash::of(key).place(), key, *processor, kind.style, {.bytes = &run.result}, run);
  }

  void execute_keys(iarchive& in, cursor from, const processor_type& kind, execution& run) {
    constexpr std::size_t few = 8;
    const auto keys = in.read<std::vector<K>>();
    // The look-ups wait for memory side by side, and while the processors are read.
    boost::container::small_vector<std::pair<position, std::optional<std::uint32_t>>, few> found;
    for (auto i = from; i < keys.size() && found.size() <= run.most_entries; ++i)
      prefetch(found.emplace_back(key_hash::of<K>(keys[i]).place(), std::nullopt).first,
               lookup_step::index);
    boost::container::small_vector<routine_ptr, few> processors(in.read<bool>() ? 1 : keys.size());
    const auto read = [&](const auto& first, const auto& last) {
      const auto runs = processors.size() == 1 ? keys.size() : 1;
      std::generate(first, last, [&] { return read_routine(in, kind, runs); });
    };
    const auto middle = processors.begin() + std::ssize(processors) / 3;
    read(processors.begin(), middle);
    for (const auto& each : found)
      prefetch(each.first, lookup_step::row);
    read(middle, processors.end());
    in.expect_end();
    for (auto i = from; auto& [place, number] : found)
      number = find(place, keys[i++]);

    transaction<K, V> changes{shelf_, kind.style, run};
    if (!kind.style.read_only)
      changes.expect_additions(static_cast<std::size_t>(
          std::ranges::count_if(found, [](auto& each) { return !each.second; })));
    for (auto i = from; i < keys.size() && !run.ends_before(i, i - from); ++i) {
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
    transaction<K, V> changes{shelf_, kind.style, run};
    buffer results;
    for (auto i = from; i < staged.size() && !run.ends_before(i, i - from); ++i) {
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
    const auto processor = read_routine(in, kind, size());
    const bool may_ship = run.tracks && (!run.digests || kind.style.in_place);
    const scan<K, V> slice{shelf_, in, types, from, !kind.has_result && !may_ship, run};
    transaction<K, V> changes{shelf_, kind.style, run};
    changes.expect(slice.size());
    slice.walk([&](position place, std::uint32_t number) __attribute__((always_inline)) {
      if (passes(slice, number, run))
        visit_and_report(changes, place, rows_[number].first, number, *processor, kind, run);
    });
    changes.finish();
  }

  void execute_query(iarchive& in, cursor from, const processor_type& kind, const catalog& types,
                     execution& run) {
    const auto loaded = kind.load(in);
    auto& reader = static_cast<row_reader<K, V>&>(*loaded);
    const scan<K, V> slice{shelf_, in, types, from, !kind.has_result, run};
    try {
      slice.walk([&](position /*place*/, std::uint32_t number) {
        if (as_predicate([&] { return slice.passes(number); }))
          reader.take(rows_[number], run.result);
      });
      reader.finish(run.result);
    } catch (...) {
      throw current_error(errc::processor_failed);
    }
  }

  static bool as_predicate(const auto& test) try { return test(); } catch (...) {
    throw current_error(errc::processor_failed).within("predicate").with(outcome::not_applied);
  }

  bool passes(const scan<K, V>& slice, std::uint32_t number, execution& run) const try {
    return as_predicate([&] { return slice.passes(number); });
  } catch (const error& failure) {
    report(rows_[number].first, failure, run);
    return false;
  }

  static bool may_pass(const scan<K, V>& slice, std::uint32_t number) noexcept try {
    return slice.passes(number);
  } catch (...) {
    return true;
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
      throw unreadable_entry();
    return rows_.find(place, key);
  }

  void clear(position place) {
    unread_.erase(place);
    while (rows_.any_at(place, [&](std::uint32_t number) { return shelf_.erase(number), true; })) {
    }
  }

  shelf<K, V> shelf_;
  const table<K, V>& rows_ = shelf_.rows;
  /// Entries that came from the primary and that this program cannot read. It still holds them.
  std::map<position, std::string> unread_;
};

} // namespace partita::detail
