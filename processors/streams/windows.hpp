#pragma once

#include "partita/processors/pipeline/aggregates.hpp"
#include "partita/processors/streams/timestamping.hpp"

namespace partita {

/// The result for the events from `start` on that are before `end`. Its own event time is the last
/// moment of that.
template <class R>
struct window_result {
  timestamp start;
  timestamp end;
  R result{};

  bool operator==(const window_result&) const = default;
  void serialize(auto& ar, unsigned) { ar & start & end & result; }
};

/// The same for one key.
template <class K, class R>
struct keyed_window_result {
  timestamp start;
  timestamp end;
  K key{};
  R result{};

  bool operator==(const keyed_window_result&) const = default;
  void serialize(auto& ar, unsigned) { ar & start & end & key & result; }
};

/// They throw `invalid_argument` for a span that makes no sense.
namespace windows {

/// One ends at each multiple of `slide` since the epoch. Its `length` is a multiple of that.
struct sliding {
  sliding() = default;
  sliding(detail::any_duration whole, detail::any_duration step);

  timestamp::duration length{};
  timestamp::duration slide{};

  void serialize(auto& ar, unsigned) { ar & length & slide; }
};

/// Each begins where the one before ends.
inline sliding tumbling(detail::any_duration length) {
  return {length, length};
}

/// One begins with an event, and ends once there has been none for `gap`.
struct session {
  explicit session(detail::any_duration silence);

  timestamp::duration gap;
};

} // namespace windows

namespace detail {

/// Makes what a window stage emits. With `KeepsLate`, that is a variant of a result and a late
/// item.
template <class T, class K, class Acc, class Op, bool HasGroups, bool KeepsLate>
struct window_outlet {
  using value = decltype(finish_of(std::declval<const Op&>(), std::declval<Acc>()));
  using result = std::conditional_t<HasGroups, keyed_window_result<K, value>, window_result<value>>;
  using output = std::conditional_t<KeepsLate, std::variant<result, owned_item<T>>, result>;

  static void emit(timestamp start, timestamp end, const K& key, value&& made,
                   outbox<output>& out) {
    const auto push = [&](result&& whole) {
      if constexpr (KeepsLate)
        out.push_at(end - timestamp::duration{1}, output{std::in_place_index<0>, std::move(whole)});
      else
        out.push_at(end - timestamp::duration{1}, std::move(whole));
    };
    if constexpr (HasGroups)
      push({start, end, key, std::move(made)});
    else
      push({start, end, std::move(made)});
  }

  static void emit_late([[maybe_unused]] T&& item, [[maybe_unused]] outbox<output>& out) {
    if constexpr (KeepsLate)
      out.push(output{std::in_place_index<1>, own(std::move(item))});
  }
};

/// Passes on one alternative of a variant.
template <class Variant, std::size_t Index>
struct picking {
  static constexpr bool is_fused = true;

  static void process(Variant&& either, outbox<std::variant_alternative_t<Index, Variant>>& out) {
    if (either.index() == Index)
      out.push(std::get<Index>(std::move(either)));
  }
};

} // namespace detail
} // namespace partita
