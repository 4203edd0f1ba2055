#pragma once

#include "partita/actors/calls/bulk_call.hpp"
#include "partita/actors/calls/map_state.hpp"
#include "partita/actors/keyed.hpp"
#include "partita/processors/query/filter.hpp"

namespace partita::detail {

/// What to do about a key that a call lists twice.
enum class repeats : bool { last_counts, refused };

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
      keyed<K, std::string_view> unique;
      for (auto&& key : keys)
        unique.try_emplace(K(key), {});
      return plan_keys({whole, map, routine_for<K, V, P>::type(), packed("processor", function)},
                       unique, [](std::string_view none) { return none; });
    });
  }

  /// `processor_for` makes each key's processor from what `pairs` has for it.
  template <class P, class Pairs>
  static state on_each(const map_core& map, Pairs&& pairs, const auto& processor_for, repeats rule,
                       manner how) {
    return start(map, how, nullptr, [&](gathering& whole) {
      buffer processors;
      keyed<K, std::pair<std::size_t, std::size_t>> extents;
      for (auto&& [key, given] : pairs) {
        const auto start = processors.size();
        append(processors, "processor with the values that it carries", P{processor_for(given)},
               limits::value_bytes);
        const auto [extent, is_new] = extents.try_emplace(K(key), {});
        if (!is_new && rule == repeats::refused)
          throw error{errc::invalid_argument, "a key is listed twice; give each one processor"};
        extent = {start, processors.size() - start};
      }
      return plan_keys(
          {whole, map, routine_for<K, V, P>::type(), std::nullopt}, extents,
          [&](auto extent) { return processors.view().substr(extent.first, extent.second); });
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

  static void append(buffer& out, std::string_view what, const auto& object, std::size_t limit) {
    checked_size(what, object, limit);
    oarchive{out} << object;
  }

  static std::vector<call_ptr> plan_keys(keys_plan plan, const auto& unique, const auto& bytes_of) {
    buffer bytes;
    for (const auto& [key, own] : unique) {
      bytes.truncate(0);
      append(bytes, "key", key, limits::key_bytes);
      plan.add(key_hash::of(key), bytes.view(), bytes_of(own));
    }
    return std::move(plan).finish();
  }

  completion& end() noexcept override { return *this; }

  void absorb(const call& from, std::string_view reports) override {
    for (iarchive in{reports}; !in.at_end();) {
      auto key = in.read<K>();
      if (const auto failure = in.read<std::optional<error>>())
        add_error(std::move(key), describe(from, *failure));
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
