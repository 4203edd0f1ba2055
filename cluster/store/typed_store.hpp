#pragma once

#include "partita/cluster/store/call_runner.hpp"

namespace partita::detail {

/// The part of a map's store that needs its types.
template <class K, class V>
class typed_store final : public map_store {
public:
  static const store_type& type() { return registered<typed_store>::get(); }
  static std::unique_ptr<store_type> describe() { return describe_store<typed_store, K, V>("map"); }

  typed_store() : map_store(shelf_.upkeep) {}

  void execute(const wire::work& work, const processor_type& kind, const catalog& types,
               execution& run) override {
    check_fit(work, kind);
    call_runner<K, V>{shelf_, work, kind, types, run}.execute();
  }

  void execute(position place, const K& key, const routine<K, V>& processor,
               const replication_style& style, result_slot result, execution& run) {
    run_on_key(shelf_, place, key, processor, style, result, run);
  }

  std::vector<target> targets(const wire::work& work, const processor_type& kind,
                              const catalog& types, execution& run) override {
    check_fit(work, kind);
    return call_runner<K, V>{shelf_, work, kind, types, run}.targets();
  }

  void apply(std::span<const change> changes, execution& run) override {
    std::vector<checked_row<K, V>> checked;
    checked.reserve(changes.size());
    try {
      for (const auto& each : changes) {
        auto key = from_bytes<K>(each.key);
        auto value = each.effect == effect::set ? from_bytes<V>(each.value) : V{};
        checked_change how{each.effect, each.life ? *each.life : upkeep.expiry.fresh(run)};
        if (each.effect == effect::set)
          upkeep.admit(shelf_.find(each.place, key), how.weight = shelf_.weigh(key, value));
        checked.push_back({each.place, std::move(key), std::move(value), how});
      }
    } catch (...) {
      settle_accounts();
      throw;
    }
    for (auto& [place, key, value, how] : checked)
      shelf_.put(place, std::move(key), &value, how, run);
  }

  const std::type_info& entry_type() const noexcept override { return typeid(entry<K, V>); }

  std::unique_ptr<loan> lend(const neighbor_address& where, execution& run) override {
    const auto& key = *static_cast<const K*>(where.key);
    const auto place = where.hash.place();
    return make_as<loan, typed_loan<K, V>>(*this, shelf_, place, key, shelf_.find(place, key), run);
  }

  journal::sieve read_sieve(iarchive& in, const catalog& types) const override {
    const auto only = in.read<std::optional<K>>();
    const std::shared_ptr predicate = filter<K, V>::read(in, types);
    in.expect_end();
    if (!only && !predicate)
      return {};
    return [=](std::string_view bytes) {
      event<K, V> seen;
      read_event(bytes, seen);
      const auto passes = [&](const std::optional<V>& value) {
        return value && as_predicate([&] { return predicate->passes(seen.key, *value); });
      };
      return (!only || same(*only, seen.key)) &&
             (!predicate || passes(seen.old_value) || passes(seen.value));
    };
  }

  void settle_accounts() noexcept override { shelf_.settle_accounts(); }

  void prefetch(position place, lookup_step step) const noexcept override {
    shelf_.prefetch(place, step);
  }

  std::size_t size() const noexcept override { return shelf_.rows.size(); }
  const position_index& index() const noexcept override { return shelf_.rows.index(); }

private:
  void write_row(std::uint32_t number, oarchive& key, oarchive& value) const override {
    key << shelf_.rows[number].first;
    value << shelf_.rows[number].second;
  }

  void read_row(position place, iarchive& in) override {
    auto key = in.read<K>();
    auto value = in.read<V>();
    const checked_change how{effect::set, read_life(in), shelf_.weigh(key, value)};
    shelf_.insert(place, std::move(key), std::move(value), how);
  }

  void erase_row(std::uint32_t number) override { shelf_.erase(number); }

  void drop(std::uint32_t number, event_kind why, execution& run) override {
    shelf_.drop(number, why, run);
  }

  shelf<K, V> shelf_;
};

} // namespace partita::detail
