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

struct put {
  static constexpr bool blind = true;

  void operator()(auto& e, const auto& value) const { e.set(value); }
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

struct put_if_absent {
  bool operator()(auto& e, const auto& value) const {
    const bool absent = !e.exists();
    if (absent)
      e.set(value);
    return absent;
  }
};

struct replace {
  bool operator()(auto& e, const auto& value) const {
    if (e.exists())
      e.set(value);
    return e.exists();
  }
};

struct compare_and_replace {
  bool operator()(auto& e, const auto& expected, const auto& value) const {
    return e.exists() && detail::same(e.value(), expected) && replace{}(e, value);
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

struct put_for {
  static constexpr bool blind = true;

  void operator()(auto& e, const auto& value, detail::any_duration life) const {
    e.set(value);
    e.expire_after(life);
  }
};

struct put_if_absent_for {
  bool operator()(auto& e, const auto& value, detail::any_duration life) const {
    return put_if_absent{}(e, value) && expire_after{}(e, life);
  }
};

/// Does what `Write` does, and returns the value from before.
template <class Write>
struct get_and {
  auto operator()(auto& e, const auto&... values) const {
    auto before = get{}(e);
    Write{}(e, values...);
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
