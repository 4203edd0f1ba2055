#pragma once

// The processors of the stages that keep nothing. One that `is_fused` is never sent its items,
// which therefore need not be serializable.

#include "partita/processors/jobs/outbox.hpp"

#include <ranges>

namespace partita::detail {

template <class T, class F>
struct mapping {
  static constexpr bool is_fused = true;
  using output = applied<F, T>;

  F f;

  void process(T&& item, outbox<output>& out) { out.push(f(argument<F>(std::move(item)))); }
};

template <class T, class F>
struct filtering {
  static constexpr bool is_fused = true;
  static_assert(std::is_constructible_v<bool, applied<F, const T&>>,
                "partita: filter takes a function from an item to bool");

  F passes;

  void process(T&& item, outbox<T>& out) {
    if (passes(argument<F>(std::as_const(item))))
      out.push(std::move(item));
  }
};

template <class T, class F>
struct peeking {
  static constexpr bool is_fused = true;

  F look;

  void process(T&& item, outbox<T>& out) {
    look(argument<F>(std::as_const(item)));
    out.push(std::move(item));
  }
};

template <class F, class T>
concept gives_range = std::is_invocable_v<F&, T> || std::is_invocable_v<F&, owned_item<T>>;

/// What a function for `flat_map` emits, unless that has been `Named`.
template <class Named, class T, class F>
auto find_emitted() {
  if constexpr (!std::is_void_v<Named>)
    return std::type_identity<Named>{};
  else if constexpr (gives_range<F, T>)
    return std::type_identity<std::ranges::range_value_t<applied<F, T>>>{};
  else if constexpr (has_signature<F>)
    return std::type_identity<typename parameter<F, 1>::value_type>{};
  else
    return std::type_identity<T>{};
}

template <class T, class F, class Named>
struct flat_mapping {
  static constexpr bool is_fused = true;
  using output = decltype(find_emitted<Named, T, F>())::type;

  F f;

  void process(T&& item, outbox<output>& out) {
    if constexpr (gives_range<F, T>)
      emit_all(f(argument<F>(std::move(item))), out);
    else if constexpr (std::is_invocable_v<F&, T, outbox<output>&>)
      f(std::move(item), out);
    else
      f(own(std::move(item)), out);
  }

  template <class Range>
  static void emit_all(Range&& items, outbox<output>& out) {
    for (auto&& each : items)
      out(std::forward<decltype(each)>(each));
  }
};

template <class T, bool IsFused>
struct forwarding {
  static constexpr bool is_fused = IsFused;

  static void process(T&& item, outbox<T>& out) { out.push(std::move(item)); }
};

} // namespace partita::detail
