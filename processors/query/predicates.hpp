#pragma once

// Predicates that compose, and that an index can answer. Such a one has
//
//   bool narrow(index_set<K, V>&, std::size_t most, row_list& found) const
//
// which appends at least the rows that pass, or gives false if it cannot with `most` in all.

#include "partita/processors/jobs/items.hpp"
#include "partita/processors/query/indexes.hpp"

namespace partita {
namespace detail {

enum class index_kind : std::uint8_t { none, hashed, ordered };

template <class P>
concept composable = requires { requires P::composes; };

template <class K, class V>
bool narrow(const auto& predicate, index_set<K, V>& indexes, std::size_t most, row_list& found) {
  if constexpr (requires { predicate.narrow(indexes, most, found); })
    return predicate.narrow(indexes, most, found);
  else
    return false;
}

template <class A, class B>
struct both {
  static constexpr bool composes = true;

  A first;
  B second;

  bool operator()(const auto& key, const auto& value) const {
    return call_shared(first, key, value) && call_shared(second, key, value);
  }

  bool narrow(auto& indexes, std::size_t most, row_list& found) const {
    row_list one;
    row_list other;
    const bool has_one = detail::narrow(first, indexes, most, one);
    const bool has_other = detail::narrow(second, indexes, has_one ? one.size() : most, other);
    const auto& fewer = has_other ? other : one;
    found.insert(found.end(), fewer.begin(), fewer.end());
    return (has_one || has_other) && found.size() <= most;
  }

  void serialize(auto& ar, unsigned) { ar & first & second; }
};

template <class A, class B>
struct either {
  static constexpr bool composes = true;

  A first;
  B second;

  bool operator()(const auto& key, const auto& value) const {
    return call_shared(first, key, value) || call_shared(second, key, value);
  }
  bool narrow(auto& indexes, std::size_t most, row_list& found) const {
    return detail::narrow(first, indexes, most, found) &&
           detail::narrow(second, indexes, most, found);
  }
  void serialize(auto& ar, unsigned) { ar & first & second; }
};

/// What `P` says, or its opposite.
template <class P, bool Holds>
struct judged {
  static constexpr bool composes = true;

  P inner;

  bool operator()(const auto& key, const auto& value) const {
    return static_cast<bool>(attribute_of(inner, key, value)) == Holds;
  }
  void serialize(auto& ar, unsigned) { ar & inner; }
};

/// Either side may be any predicate.
template <class A, class B>
  requires composable<A> || composable<B>
both<A, B> operator&&(A first, B second) {
  return {std::move(first), std::move(second)};
}

template <class A, class B>
  requires composable<A> || composable<B>
either<A, B> operator||(A first, B second) {
  return {std::move(first), std::move(second)};
}

template <composable P>
judged<P, false> operator!(P inner) {
  return {std::move(inner)};
}

template <class F, class T, index_kind Index>
struct among {
  static constexpr bool composes = true;
  static constexpr bool looks_up = Index != index_kind::none;

  /// Sorted by their hashes.
  std::vector<std::pair<std::uint64_t, T>> wanted;

  bool operator()(const auto& key, const auto& value) const {
    constexpr std::size_t few = 4;
    const F of{};
    const auto& given = attribute_of(of, key, value);
    const std::conditional_t<has_views<decltype(given)>, T, const T&> own{given};
    std::span candidates{wanted};
    if (wanted.size() > few)
      candidates = std::ranges::equal_range(wanted, key_hash::of(own).bits(), {},
                                            &std::pair<std::uint64_t, T>::first);
    return std::ranges::any_of(candidates, [&](auto& each) { return same(each.second, own); });
  }

  template <class K, class V>
  bool narrow(index_set<K, V>& indexes, std::size_t most, row_list& found) const
    requires(Index != index_kind::none)
  {
    if constexpr (Index == index_kind::hashed)
      return indexes.template get<hashed_rows<K, V, F, T>>().find(wanted, most, found);
    else
      return std::ranges::all_of(wanted, [&](const auto& each) {
        return indexes.template get<ordered_rows<K, V, F, T>>().find(each.second, each.second, most,
                                                                     found);
      });
  }

  void serialize(auto& ar, unsigned) { ar & wanted; }
};

template <class F, class T, index_kind Index>
struct within {
  static constexpr bool composes = true;

  std::optional<T> low, high;
  bool is_strict = false;

  bool operator()(const auto& key, const auto& value) const {
    const auto& own = attribute_of(F{}, key, value);
    const auto precedes = [&](const auto& a, const auto& b) { return is_strict ? a < b : a <= b; };
    return (!low || precedes(*low, own)) && (!high || precedes(own, *high));
  }

  template <class K, class V>
  bool narrow(index_set<K, V>& indexes, std::size_t most, row_list& found) const
    requires(Index == index_kind::ordered)
  {
    return indexes.template get<ordered_rows<K, V, F, T>>().find(low, high, most, found);
  }

  void serialize(auto& ar, unsigned) { ar & low & high & is_strict; }
};

template <class F>
struct attribute_type {
  static_assert(has_signature<F> && std::is_empty_v<F>,
                "partita: an attribute is partita::field<&type::member>, or a function object or "
                "lambda with no state and no auto parameters that takes a value, or a key and one");
  using type = owned_item<typename member_signature<decltype(&F::operator())>::result>;
};
template <class Whole, class Part, Part Whole::* Member>
struct attribute_type<field_of<Member>> {
  using type = owned_item<std::invoke_result_t<Part Whole::*, const Whole&>>;
};

[[noreturn]] void refuse_bound(long double given);

/// What an attribute of type `T` is compared with. A number must fit a whole `T` exactly.
template <class T>
struct comparand {
  template <class U = T>
    requires std::is_convertible_v<U, T> || std::is_same_v<owned_item<U>, T>
  explicit(false) comparand(U given) : value(exactly(std::move(given))) {}

  template <class U>
  static T exactly(U given) {
    if constexpr (std::is_integral_v<T> && std::is_arithmetic_v<U>) {
      using wide = long double;
      const auto exact = static_cast<wide>(given);
      const bool is_in_range = exact >= wide{std::numeric_limits<T>::min()} &&
                               exact <= wide{std::numeric_limits<T>::max()};
      if (!is_in_range || static_cast<wide>(static_cast<T>(given)) != exact)
        refuse_bound(exact);
    }
    return static_cast<T>(std::move(given));
  }

  T value;
};

/// Makes predicates about what `F` gives for an entry.
template <class F, index_kind Index>
class attribute {
public:
  using type = attribute_type<F>::type;
  using given = comparand<type>;

  /// Equal as keys are: when they serialize the same fields.
  among<F, type, Index> equals(const given& wanted) const { return in({wanted.value}); }

  among<F, type, Index> in(const std::vector<type>& wanted) const {
    among<F, type, Index> made;
    for (auto&& each : wanted)
      made.wanted.emplace_back(key_hash::of<type>(each).bits(), each);
    std::ranges::sort(made.wanted, {}, &std::pair<std::uint64_t, type>::first);
    return made;
  }

  /// Both ends are included.
  auto between(const given& low, const given& high) const {
    return range(low.value, high.value, false);
  }
  auto at_least(const given& low) const { return range(low.value, {}, false); }
  auto at_most(const given& high) const { return range({}, high.value, false); }
  auto above(const given& low) const { return range(low.value, {}, true); }
  auto below(const given& high) const { return range({}, high.value, true); }

private:
  static within<F, type, Index> range(std::optional<type> low, std::optional<type> high,
                                      bool is_strict) {
    return {std::move(low), std::move(high), is_strict};
  }
};

} // namespace detail

/// Makes predicates about a part of an entry: `attribute(field<&city::population>).above(1000)`.
/// They compose with `&&`, `||` and `!`.
template <class F>
constexpr detail::attribute<F, detail::index_kind::none> attribute(F /*of*/) {
  return {};
}

/// The same, and `equals` and `in` use an index, which a partition makes when it is first asked.
template <class F>
constexpr detail::attribute<F, detail::index_kind::hashed> hash_index(F /*of*/) {
  return {};
}

/// The same for ranges too.
template <class F>
constexpr detail::attribute<F, detail::index_kind::ordered> ordered_index(F /*of*/) {
  return {};
}

/// Makes any predicate compose. It may take the value alone.
template <class P>
detail::judged<P, true> where(P predicate) {
  return {std::move(predicate)};
}

} // namespace partita
