#pragma once

// Sorts types into the kinds that the archives tell apart.

#include <boost/container/container_fwd.hpp>
#include <boost/mpl/bool.hpp>
#include <boost/serialization/collection_size_type.hpp>
#include <boost/serialization/item_version_type.hpp>
#include <boost/serialization/library_version_type.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/serialization.hpp>
#include <boost/serialization/split_member.hpp>
#include <boost/serialization/version.hpp>

#include <array>
#include <bit>
#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

namespace partita::detail {

static_assert(std::endian::native == std::endian::little, "numbers travel as little-endian bytes");

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class T, class... Ts>
concept one_of = (std::is_same_v<T, Ts> || ...);

template <class T>
inline constexpr bool is_array = std::is_array_v<T>;
template <class T, std::size_t N>
inline constexpr bool is_array<std::array<T, N>> = true;

/// A number whose bytes all count, and for which any bytes are a value.
template <class T>
concept plain_number = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool> &&
                       !std::is_same_v<T, long double>;

/// A struct of the protocol that travels as its bytes, with no class version.
template <class T>
concept bitwise =
    std::has_unique_object_representations_v<T> && requires { requires T::travels_as_bytes; };

template <class T>
inline constexpr bool is_small_vector = false;
template <class T, std::size_t N>
inline constexpr bool is_small_vector<boost::container::small_vector<T, N>> = true;

/// Copied in one piece.
template <class T>
concept number_sequence =
    (is_a<T, std::basic_string> || is_a<T, std::vector> || is_small_vector<T>) &&
    plain_number<typename T::value_type>;

template <class T>
concept ordered_container =
    is_a<T, std::vector> || is_a<T, std::deque> || is_a<T, std::list> || is_a<T, std::set> ||
    is_a<T, std::multiset> || is_a<T, std::map> || is_a<T, std::multimap>;

template <class T>
concept tuple_like = is_a<T, std::pair> || is_a<T, std::tuple>;

/// Something that points at memory that a copy would not own.
template <class T>
concept borrowed = std::is_pointer_v<T> || std::is_member_pointer_v<T> ||
                   is_a<T, std::reference_wrapper> || is_a<T, std::basic_string_view> ||
                   (requires { typename T::element_type; } && std::is_class_v<T>);

/// Naming `serialize` in a class derived from both `T` and this one is ambiguous exactly when `T`
/// has such a member. That finds private members too, which Boost reaches as a friend.
struct serialize_decoy {
  void serialize();
};
template <class T>
struct beside_decoy : T, serialize_decoy {};

template <class T>
concept has_serialize_member =
    std::is_class_v<T> && ((std::is_final_v<T> && !std::is_empty_v<T>) ||
                           (!std::is_final_v<T> && !requires { &beside_decoy<T>::serialize; }));

namespace free_probe {

/// Exactly as general as Boost's default, so a call resolves only if there is a better match.
template <class Archive, class T>
void serialize(Archive&, T&, unsigned);

template <class T, class Archive>
concept found = requires(Archive& ar, T& x, boost::serialization::version_type version) {
  serialize(ar, x, version);
};

} // namespace free_probe

/// A hash container of any library, whose order of iteration means nothing.
template <class T>
concept unordered_container = requires(T& x) {
  typename T::hasher;
  typename T::value_type;
  x.clear();
} && !has_serialize_member<T>;

/// What a container's element is read into: the pair of a map has a constant key.
template <class T>
struct readable {
  using type = T;
};
template <class K, class V>
struct readable<std::pair<const K, V>> {
  using type = std::pair<K, V>;
};

/// A class, so that the compiler complains once for each type and not once for each archive.
template <class T>
struct without_serialize {
  static_assert(!borrowed<T>,
                "partita: a key, value, result or argument holds a pointer or a view; the grid "
                "keeps owned copies, so use std::string, std::vector or the object itself");
  static_assert(borrowed<T> || std::is_empty_v<T>,
                "partita: this type cannot be serialized; give it a member `void serialize(auto& "
                "ar, unsigned) { ar & field1 & field2; }`, or, if it is a lambda, pass arguments "
                "in place of its captures");
};

template <class Archive, class T>
void serialize_fields(Archive& ar, T& x, unsigned version) {
  if constexpr (has_serialize_member<T> || free_probe::found<T, Archive>)
    boost::serialization::serialize_adl(ar, x, version);
  else
    static_cast<void>(without_serialize<T>{});
}

template <class T>
constexpr std::uint8_t class_version() {
  if constexpr (std::is_class_v<T>)
    return boost::serialization::version<T>::value;
  else
    return 0;
}

/// The parts of Boost's archive concept that only matter to archives that track pointers.
template <bool Saving>
class archive_base {
public:
  using is_saving = boost::mpl::bool_<Saving>;
  using is_loading = boost::mpl::bool_<!Saving>;

  template <class T>
  void register_type(const T* /*type*/ = nullptr) {}
  void reset_object_address(const void* /*now*/, const void* /*before*/) {}
  void delete_created_pointers() {}

  /// The first version whose container formats are those of all later ones.
  static auto get_library_version() { return boost::serialization::library_version_type{17}; }
};

[[noreturn]] void refuse_nesting();

} // namespace partita::detail
