#pragma once

// For a program that serves types which it uses in no call of its own. The macros stand at
// namespace scope, in a source file or a header.

#include "partita/actors/map.hpp"
#include "partita/processors/jobs/dag.hpp"

/// Registers an entry processor, a predicate, a function for `compute`, a backing store, a
/// meta-supplier, a supplier or a job's processor: `PARTITA_REGISTER(grow);`. A second argument
/// gives it a name that survives renaming, which every program must then give:
/// `PARTITA_REGISTER(grow, "grow");`.
#define PARTITA_REGISTER(type, ...)                                                                \
  PARTITA_AT_START(::partita::detail::register_type<type>(__VA_ARGS__))

/// Registers a kind of map and its own operations: `PARTITA_REGISTER_MAP(std::string, city);`.
#define PARTITA_REGISTER_MAP(...) PARTITA_AT_START(&::partita::detail::register_map<__VA_ARGS__>)

/// Registers a processor that takes `auto&` for one kind of map, with the types of its arguments:
/// `PARTITA_REGISTER_FOR(std::string, city, touch);`.
#define PARTITA_REGISTER_FOR(...)                                                                  \
  PARTITA_AT_START(&::partita::detail::register_processor<__VA_ARGS__>)

/// Gives a key, value or argument type a name that survives renaming: `PARTITA_NAME(city,
/// "city");`.
#define PARTITA_NAME(type, name) PARTITA_AT_START(::partita::detail::name_type<type>(name))

#define PARTITA_AT_START(...)                                                                      \
  [[maybe_unused]] static const auto PARTITA_JOIN(partita_registered_, __COUNTER__) = __VA_ARGS__
#define PARTITA_JOIN(a, b) PARTITA_JOIN_EXPANDED(a, b)
#define PARTITA_JOIN_EXPANDED(a, b) a##b

namespace partita::detail {

// Nothing here runs but the naming: compiling a reference to a registration is what enlists it.

template <class T>
bool name_type(std::string_view name) noexcept {
  if (!name.empty())
    give_name(type_tag::of<T>(), name);
  return true;
}

template <class K, class V, class P, class... Args>
void register_processor() {
  using whole = std::conditional_t<sizeof...(Args) == 0, P, bound<P, Args...>>;
  static_cast<void>(&register_map<K, V>);
  static_cast<void>(&routine_for<K, V, whole>::type);
}

/// `F` with all but its first `Given` parameters bound.
template <class F, std::size_t Given>
using bound_after =
    std::conditional_t<arity_of<F> == Given, F, typename bound_tail<F, arity_of<F> - Given>::type>;

/// Tells a processor, a predicate and a function for `compute` apart by their signatures.
template <class F>
void register_function() {
  using first = parameter<F, 0>;
  using returned = member_signature<decltype(&F::operator())>::result;
  if constexpr (is_a<first, entry>)
    register_processor<typename first::key_type, typename first::mapped_type, bound_after<F, 1>>();
  else if constexpr (std::is_same_v<returned, bool>)
    static_cast<void>(&filter_for<first, parameter<F, 1>, bound_after<F, 2>>::type);
  else
    register_processor<first, typename returned::value_type, builtin::compute, bound_after<F, 2>>();
}

/// With the edges that carry its items, other than by key.
template <class S>
void register_supplier() {
  using output = processor_traits<processor_of<S>>::output;
  static_cast<void>(&registered<supplier_adapter<S>>::get);
  if constexpr (!std::is_void_v<output>)
    static_cast<void>(&registered<edge_adapter<output>>::get);
}

template <class M>
void register_meta_supplier() {
  static_cast<void>(&registered<meta_adapter<M>>::get);
  static_cast<void>(&register_supplier<supplier_of<M>>);
}

template <class T>
bool register_type(std::string_view name = {}) noexcept {
  if constexpr (loads<T>)
    static_cast<void>(&backing_for<T>::type);
  else if constexpr (meta_supplier_type<T>)
    static_cast<void>(&register_meta_supplier<T>);
  else if constexpr (supplier<T> || job_processor<T> || std::is_invocable_v<T&>)
    static_cast<void>(&register_supplier<as_supplier<T>>);
  else if constexpr (has_signature<T>)
    static_cast<void>(&register_function<T>);
  else
    static_assert(has_signature<T>,
                  "partita: PARTITA_REGISTER reads the map's types from the one operator() of its "
                  "type; for a processor that takes auto&, use PARTITA_REGISTER_FOR(K, V, type)");
  return name_type<T>(name);
}

} // namespace partita::detail
