#pragma once

// Items may be views, or pairs, tuples and optionals of views. Those stand for owned strings
// wherever an item is kept or serialized.

#include "partita/processors/routine.hpp"

#include <functional>

namespace partita::detail {

template <class T>
struct owning {
  using type = T;
};

template <class T>
using owned_item = owning<std::remove_cvref_t<T>>::type;

template <>
struct owning<std::string_view> {
  using type = std::string;
};
template <class A, class B>
struct owning<std::pair<A, B>> {
  using type = std::pair<owned_item<A>, owned_item<B>>;
};
template <class... Ts>
struct owning<std::tuple<Ts...>> {
  using type = std::tuple<owned_item<Ts>...>;
};
template <class T>
struct owning<std::optional<T>> {
  using type = std::optional<owned_item<T>>;
};

template <class T>
concept has_views = !std::is_same_v<owned_item<T>, std::remove_cvref_t<T>>;

template <class T>
owned_item<T> own(T&& item) {
  return static_cast<owned_item<T>>(std::forward<T>(item));
}

/// Writes what `owned_item<T>` is read from.
template <class Archive, class T>
void write_item(Archive& out, const T& item) {
  if constexpr (std::is_same_v<T, std::string_view>)
    out << bytes_view{item};
  else if constexpr (has_views<T>)
    out << own(item);
  else
    out << item;
}

/// Gives `take` the next item, whose views last until it returns.
template <class T>
auto read_item(iarchive& in, const auto& take) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return take(in.read<bytes_view>().bytes);
  } else if constexpr (has_views<T>) {
    const auto owned = in.read<owned_item<T>>();
    return take(T(owned));
  } else {
    return take(in.read<T>());
  }
}

/// About the memory that an owned `item` takes.
template <class T>
std::size_t weight_of(const T& item) {
  if constexpr (std::is_trivially_copyable_v<T>)
    return sizeof(T);
  else
    return sizeof(T) + serialized_size(item);
}

/// `item` as `F` takes it after the `Before`: itself, or a copy that owns its views.
template <class F, class... Before, class T>
decltype(auto) argument(T&& item) {
  if constexpr (has_views<T> && !std::is_invocable_v<F&, Before..., T>)
    return own(item);
  else
    return std::forward<T>(item);
}

template <class F, class T, class... Before>
using argument_of = decltype(argument<F, Before...>(std::declval<T>()));

/// What `F` makes of a `T`.
template <class F, class T, class... Before>
struct applying {
  static_assert(std::is_class_v<F> &&
                    std::is_invocable_v<F&, Before..., argument_of<F, T, Before...>>,
                "partita: a stage takes a function object or a lambda that can be called with its "
                "items: one parameter for the item, which is no reference to change it through. "
                "For a member, use partita::field<&type::member>");
  using type =
      std::remove_cvref_t<std::invoke_result_t<F&, Before..., argument_of<F, T, Before...>>>;
};

template <class F, class T, class... Before>
using applied = applying<F, T, Before...>::type;

/// The key that `F` gives for a `T`, as it is kept.
template <class F, class T>
using key_of = owned_item<applied<F, const T&>>;

/// A failure over an item that came earlier than the one being processed.
struct belated_error : error {
  explicit belated_error(const error& cause) : error(cause) {}
};

/// Runs `action`, which handles items that have been kept.
void belatedly(const auto& action) try { action(); } catch (...) {
  throw belated_error{current_error(errc::job_failed)};
}

/// The hash of a key, or of what it stands for.
template <class K>
key_hash hash_of(const K& key) {
  if constexpr (has_views<K> && !std::is_same_v<K, std::string_view>)
    return key_hash::of(own(key));
  else
    return key_hash::of(key);
}

template <class Whole, class Part>
const Whole* no_object_for(Part Whole::* /*member*/) noexcept {
  return nullptr;
}

} // namespace partita::detail

namespace partita {

/// Gives a member of an item. It stands in for the pointer, which could not be sent.
template <auto Member>
struct field_of {
  decltype(auto) operator()(const auto& item) const {
    constexpr bool fits = std::is_invocable_v<decltype(Member), decltype(item)>;
    static_assert(fits, "partita: this field is of another class than what it is given; the items "
                        "of a query are pairs of a key and a value until you call values()");
    if constexpr (fits)
      return std::invoke(Member, item);
    else // so that no further error follows
      return std::invoke(Member, detail::no_object_for(Member));
  }
};

/// `field<&trade::price>`
template <auto Member>
inline constexpr field_of<Member> field;

} // namespace partita
