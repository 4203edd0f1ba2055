#pragma once

#include "partita/actors/calls/keys_plan.hpp"
#include "partita/actors/keyed.hpp"
#include "partita/processors/query/filter.hpp"

namespace partita::detail {

/// Reads what a slice has to say of one key.
template <class K, class R>
std::pair<K, result<R>> read_report(iarchive& in) {
  auto key = in.read<K>();
  if (auto failure = in.read<std::optional<error>>())
    return {std::move(key), std::move(*failure)};
  if constexpr (std::is_void_v<R>)
    return {std::move(key), result<R>{}};
  else
    return {std::move(key), in.read<R>()};
}

/// A bulk call whose processor returns `R`. `Out` is `results<K, R>`, or else one key's error fails
/// the call and `Out` is `void`, or `keyed<K, V>` for the values that are present.
template <class K, class V, class R, class Out>
class bulk_call final : public gathering, public promised<Out> {
public:
  using state = std::shared_ptr<promised<Out>>;

  bulk_call() { this->value.emplace(); }

  template <class P, class Keys>
  static state on_keys(const map_core& map, Keys&& keys, const P& function, manner how) {
    return start(map, how, nullptr, [&](gathering& whole) {
      keys_plan plan{routine_for<K, V, P>::type(), packed("processor", function),
                     repeats::last_counts, are_same};
      plan.expect(keys);
      for (auto&& key : keys)
        plan.add<K>(as_key(key));
      return plan.finish(whole, map);
    });
  }

  /// `processor_for` takes what `pairs` has for a key, and gives a function the key's processor, or
  /// what serializes as that.
  template <class P, class Pairs>
  static state on_each(const map_core& map, Pairs&& pairs, const auto& processor_for, repeats rule,
                       manner how) {
    return start(map, how, nullptr, [&](gathering& whole) {
      keys_plan plan{routine_for<K, V, P>::type(), std::nullopt, rule, are_same};
      plan.expect(pairs);
      for (auto&& [key, given] : pairs)
        processor_for(given, [&, &own = key](const auto& made) { plan.add<K>(as_key(own), made); });
      return plan.finish(whole, map);
    });
  }

  /// There is one predicate or none.
  template <class P, class... F>
  static state on_entries(const map_core& map, manner how, const P& function,
                          const F&... predicate) {
    const registration* test = nullptr;
    ((test = &filter_for<K, V, F>::type()), ...);
    return start(map, how, test, [&](gathering& whole) {
      const auto body = packed("processor", function) + packed_filter::of<K, V>(predicate...).bytes;
      return whole.make_parts(map, wire::shape::scan, &routine_for<K, V, P>::type(), body);
    });
  }

private:
  static constexpr bool keeps_errors = std::is_same_v<Out, results<K, R>>;

  static state start(const map_core& map, manner how, const registration* predicate,
                     const planner& plan) {
    auto whole = std::make_shared<bulk_call>();
    whole->submit(map, how, predicate, plan);
    return whole;
  }

  static decltype(auto) as_key(const auto& given) {
    if constexpr (std::is_same_v<decltype(given), const K&>)
      return given;
    else
      return K(given);
  }

  static bool are_same(std::string_view a, std::string_view b) {
    return a == b || detail::same(from_bytes<K>(a), from_bytes<K>(b));
  }

  completion& end() noexcept override { return *this; }

  void absorb(const call& from, std::string_view reports) override {
    for (iarchive in{reports}; !in.at_end();) {
      auto key = in.read<K>();
      if (const auto failure = in.read<std::optional<error>>())
        add_error(std::move(key), described(from, *failure));
      else if constexpr (!std::is_void_v<R>)
        add_value(std::move(key), in.read<R>());
    }
  }

  bool spread(const call& from, const error& failure) override {
    if (!keeps_errors || from.work.shape != wire::shape::keys)
      return false;
    auto keys = iarchive{from.body.view()}.read<std::vector<K>>();
    for (auto i = from.work.from; i < keys.size(); ++i)
      add_error(std::move(keys[i]), failure);
    return true;
  }

  void add_error([[maybe_unused]] K&& key, const error& failure) {
    if constexpr (keeps_errors)
      this->stored().try_emplace(std::move(key), failure);
    else
      fail(failure);
  }

  void add_value(K key, auto found) {
    if constexpr (keeps_errors)
      this->stored().try_emplace(std::move(key), std::move(found));
    else if (found)
      this->stored().try_emplace(std::move(key), std::move(*found));
  }
};

} // namespace partita::detail
