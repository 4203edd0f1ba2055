#pragma once

// The entry processors behind a map's own operations. Values reach them through `bind`.

#include "partita/processors/bind.hpp"
#include "partita/processors/entry.hpp"

namespace partita::builtin {

struct get {
  static constexpr bool read_only = true;

  template <class K, class V>
  std::optional<V> operator()(const entry<K, V>& e) const {
    return e.exists() ? std::optional<V>{std::in_place, e.value()} : std::nullopt;
  }
};

struct contains {
  static constexpr bool read_only = true;

  bool operator()(const auto& e) const { return e.exists(); }
};

/// Stores no value but one that it is given. Copies that run it agree as well as if they had been
/// sent that value, so they need not compare.
struct given_value {
  static constexpr bool deterministic = true;
};

struct put : given_value {
  static constexpr bool blind = true;

  template <class V>
  void operator()(auto& e, V&& value) const {
    e.set(std::forward<V>(value));
  }
};

struct erase {
  void operator()(auto& e) const { e.remove(); }
};

struct remove {
  bool operator()(auto& e) const {
    const bool existed = e.exists();
    e.remove();
    return existed;
  }
};

struct put_if_absent : given_value {
  template <class V>
  bool operator()(auto& e, V&& value) const {
    const bool absent = !e.exists();
    if (absent)
      e.set(std::forward<V>(value));
    return absent;
  }
};

struct replace : given_value {
  template <class V>
  bool operator()(auto& e, V&& value) const {
    if (e.exists())
      e.set(std::forward<V>(value));
    return e.exists();
  }
};

struct compare_and_replace : given_value {
  template <class V>
  bool operator()(auto& e, const auto& expected, V&& value) const {
    return e.exists() && detail::same(e.value(), expected) && replace{}(e, std::forward<V>(value));
  }
};

struct compare_and_remove {
  bool operator()(auto& e, const auto& expected) const {
    return e.exists() && detail::same(e.value(), expected) && remove{}(e);
  }
};

struct evict {
  static constexpr bool blind = true;

  void operator()(auto& e) const { e.evict(); }
};

struct expire_after {
  bool operator()(auto& e, detail::any_duration life) const {
    e.expire_after(life);
    return e.exists();
  }
};

struct put_for : given_value {
  static constexpr bool blind = true;

  template <class V>
  void operator()(auto& e, V&& value, detail::any_duration life) const {
    e.set(std::forward<V>(value));
    e.expire_after(life);
  }
};

struct put_if_absent_for : given_value {
  template <class V>
  bool operator()(auto& e, V&& value, detail::any_duration life) const {
    return put_if_absent{}(e, std::forward<V>(value)) && expire_after{}(e, life);
  }
};

/// Does what `Write` does, and returns the value from before.
template <class Write>
struct get_and : given_value {
  template <class... V>
  auto operator()(auto& e, V&&... values) const {
    auto before = get{}(e);
    Write{}(e, std::forward<V>(values)...);
    return before;
  }
};

/// Adds to an integer, which counts as zero if it is absent, and gives the sum.
struct increment {
  std::int64_t by = 1;

  std::int64_t operator()(entry<std::string, std::int64_t>& e) const {
    std::int64_t sum = 0;
    if (__builtin_add_overflow(e.exists() ? e.value() : 0, by, &sum))
      throw error{errc::too_large, "the sum does not fit 64 bits"};
    e.set(sum);
    return sum;
  }
  void serialize(auto& ar, unsigned) { ar & by; }
};

struct compute {
  template <class K, class V, class F>
  std::optional<V> operator()(entry<K, V>& e, const F& function) const {
    constexpr bool fits = std::is_invocable_r_v<std::optional<V>, F&, const K&, std::optional<V>>;
    static_assert(fits, "partita: compute takes a function object or a lambda with the signature "
                        "`std::optional<V>(const K&, std::optional<V>)`");
    std::optional<V> after;
    if constexpr (fits)
      after = detail::call_shared(function, e.key(), get{}(e));
    if (after)
      e.set(*after);
    else
      e.remove();
    return after;
  }
};

} // namespace partita::builtin
