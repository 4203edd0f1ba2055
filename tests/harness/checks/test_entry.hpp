#pragma once

// The processor kit: an entry processor on one entry, with no cluster.

#include "partita/actors/futures/this_thread.hpp"
#include "partita/cluster/store/transaction.hpp"
#include "partita/harness/checks/show.hpp"
#include "partita/harness/options.hpp"
#include "partita/harness/verdict.hpp"
#include "partita/messages/result.hpp"

namespace partita {
namespace detail {

/// Whether `==` compiles. The standard's containers claim it whatever they hold.
template <class T>
constexpr bool has_equality() {
  if constexpr (tuple_like<T> || is_a<T, std::variant>)
    return
        []<template <class...> class Whole, class... Parts>(std::type_identity<Whole<Parts...>>) {
          return (has_equality<std::remove_const_t<Parts>>() && ...);
        }(std::type_identity<T>{});
  else if constexpr (!std::equality_comparable<T>)
    return false;
  else if constexpr (is_a<T, std::optional> || ordered_container<T> || unordered_container<T> ||
                     is_array<T>)
    return has_equality<typename T::value_type>();
  else
    return true;
}

/// Gives `x` as another member would have it. Throws if that is another object.
template <class T>
T sent(std::string_view what, const T& x) {
  T arrived = serializing(what, [&] { return from_bytes<T>(detail::to_bytes(x)); });
  bool is_whole = detail::same(x, arrived);
  if constexpr (has_equality<T>())
    is_whole = is_whole && (arrived == x || !(T{x} == x)); // a NaN does not equal itself
  if (!is_whole)
    throw error{errc::serialization_failed,
                fmt::format("the {} {} is another once it has been serialized and read back; see "
                            "that serialize() has every field",
                            what, detail::show(x))};
  return arrived;
}

} // namespace detail

namespace harness {

/// What a processor did to its entry. It has updated one if it called `edit` or `set`, or
/// changed its expiry.
enum class change : std::uint8_t { none, added, updated, removed };

inline std::ostream& operator<<(std::ostream& out, change what) {
  return out << std::array{"none", "added", "updated", "removed"}.at(
             static_cast<std::size_t>(what));
}

/// One run of a processor that returns `R`.
template <class V, class R>
struct trial {
  partita::result<R> result;
  harness::change change = change::none;
  std::optional<V> after;
  std::optional<timestamp> expires_at;
};

/// A key and its value, if it has one, on which processors run as they would on a member. A run
/// does not change it.
template <class K, class V>
class test_entry {
public:
  K key{};
  std::optional<V> value = {};
  /// What `now()` gives, and what `random()` follows from.
  timestamp now = start_of_time;
  std::uint64_t seed = 0;
  std::optional<timestamp> expires_at = {};

  template <class P, class... Args>
  auto run(P processor, Args&&... args) const {
    return run_as(false, partita::bind(std::move(processor), std::forward<Args>(args)...));
  }

  /// Whether the processor, this entry, the result and the new value come through serialization,
  /// and whether the processor does the same after it.
  template <class P, class... Args>
  verdict check_serialization(P processor, Args&&... args) const try {
    const auto whole = partita::bind(std::move(processor), std::forward<Args>(args)...);
    const auto here = run(whole);
    if (!here.result.has_value() && (here.result.error().code() == errc::serialization_failed ||
                                     here.result.error().code() == errc::too_large))
      throw error{here.result.error()};
    if (auto said = compare(here, run(whole), "even with no serialization"); !said)
      return said;
    if constexpr (!std::is_void_v<decltype(here.result.value())>) {
      if (here.result.has_value())
        detail::sent("result", here.result.value());
    }
    detail::sent("new value", here.after);
    if (auto said =
            compare(here, run(detail::sent("processor", whole)), "once it has been serialized");
        !said)
      return said;
    const test_entry copy{detail::sent("key", key), detail::sent("value", value), now, seed,
                          expires_at};
    return compare(here, copy.run(whole), "once the entry has been serialized");
  } catch (const error& failure) {
    return {false, failure.what()};
  }

  /// Whether the processor does the same again and again for two milliseconds, and whether a backup
  /// reaches the same value.
  template <class P, class... Args>
  verdict check_determinism(P processor, Args&&... args) const {
    using clock = std::chrono::steady_clock;
    constexpr int least_runs = 16;
    const auto whole = partita::bind(std::move(processor), std::forward<Args>(args)...);
    const auto first = run(whole);
    const auto until = clock::now() + std::chrono::milliseconds{2};
    for (int runs = 0; runs < least_runs || clock::now() < until; ++runs)
      if (auto said = compare(first, run(whole), "when it runs again"); !said)
        return said;
    if (first.change == change::none || !first.result.has_value())
      return {true, "the processor does the same each time"};
    auto on_backup = run_as(true, whole);
    if (on_backup.result.has_value())
      on_backup.result = first.result;
    return compare(first, on_backup, "on a backup");
  }

private:
  class fixed_stamp final : public detail::stamp {
  public:
    explicit fixed_stamp(const test_entry& given) : given_(given) {}

    timestamp time() override { return given_.now; }
    std::uint64_t seed() override { return given_.seed; }

  private:
    const test_entry& given_;
  };

  template <class P>
  auto run_as(bool is_backup, const P& processor) const {
    using R = detail::result_of<P, K, V>;
    const detail::on_duty working{detail::duty::partition};
    detail::shelf<K, V> entries;
    auto& rows = entries.rows;
    if (value)
      entries.insert(0, K{key}, V{*value},
                     {detail::effect::set, {.end = expires_at.value_or(detail::lifetime::never)}});
    fixed_stamp stamp{*this};
    detail::execution run{stamp};
    run.is_backup = is_backup;
    run.tracks = true;
    detail::transaction<K, V> changes{entries, detail::style_of<P>, run};
    detail::result_holder<R> returned;
    changes.visit(0, key, rows.find(0, key), detail::routine_for<K, V, P>{processor}, {&returned});
    run.expected_digest = run.digest;
    changes.finish();

    trial<V, R> done;
    if (const auto& failure = changes.failure()) {
      done.result = *failure;
    } else if constexpr (!std::is_void_v<R>) {
      if (returned)
        done.result = std::move(*returned);
    }
    if (rows.size() != 0)
      done.after = std::move(rows[0].second);
    if (const auto life = entries.upkeep.expiry.of(0); !life.is_endless())
      done.expires_at = life.due();
    if (value.has_value() != done.after.has_value())
      done.change = value ? change::removed : change::added;
    else if (!run.changed.empty())
      done.change = change::updated;
    return done;
  }

  template <class R>
  static verdict compare(const trial<V, R>& a, const trial<V, R>& b, std::string_view when) {
    const auto outcome_of = [](const trial<V, R>& run) {
      using returned = typename detail::result_holder<R>::value_type;
      std::variant<returned, error> said;
      if (!run.result.has_value())
        said.template emplace<1>(run.result.error());
      else if constexpr (!std::is_void_v<R>)
        said.template emplace<0>(run.result.value());
      return std::tuple{said, run.after, run.expires_at};
    };
    const auto in_words = [](const trial<V, R>& run) {
      auto text = "leaves " + detail::show(run.after);
      if (run.expires_at)
        text += " until " + std::to_string(run.expires_at->time_since_epoch().count()) + " ns";
      if (!run.result.has_value())
        return text + " and fails (" + run.result.error().what() + ")";
      if constexpr (!std::is_void_v<R>)
        text += " and returns " + detail::show(run.result.value());
      return text;
    };
    if (!a.result.has_value() && a.result.error().code() == errc::not_colocated)
      return {false, "the processor reaches for a neighbor, and the kit has none; run it on a "
                     "harness::cluster"};
    if (detail::same(outcome_of(a), outcome_of(b)))
      return {true, fmt::format("the processor does the same {}", when)};
    return {false, fmt::format("the processor {}, but {} it {}", in_words(a), when, in_words(b))};
  }
};

} // namespace harness
} // namespace partita
