#pragma once

// What the grid reads from the type of an entry processor.

#include "partita/processors/bind.hpp"
#include "partita/processors/entry.hpp"

namespace partita::detail {

template <class P>
using core_of = unbound<P>::type;

/// How a processor runs, and how the backups come by its changes.
struct replication_style {
  /// It cannot change anything.
  bool read_only = false;
  /// They are sent the new value, and do not run the processor.
  bool ship_value = false;
  /// Nobody hashes the new value to compare outcomes.
  bool deterministic = false;
  /// `edit()` puts no old value aside.
  bool in_place = false;
  /// It runs off the partition's turn, on the primary alone.
  bool offload = false;
  /// What it does depends on no value from before, so a backing store is not asked for one.
  bool blind = false;
};

template <class F>
concept takes_constant_entry =
    has_signature<F> && arity_of<F> != 0 &&
    std::is_const_v<std::remove_reference_t<std::tuple_element_t<0, parameters_of<F>>>>;

template <class F>
constexpr replication_style declared_style() {
  constexpr bool read_only = requires { requires F::read_only; };
  constexpr bool ship_value = requires { requires F::ship_value; };
  constexpr bool deterministic = requires { requires F::deterministic; };
  constexpr bool in_place = requires { requires F::in_place; };
  constexpr bool offload = requires { requires F::offload; };
  constexpr bool blind = requires { requires F::blind; };
  return {
      read_only || takes_constant_entry<F>, ship_value, deterministic, in_place, offload, blind};
}

template <class P>
inline constexpr replication_style style_of = declared_style<core_of<P>>();

template <class P, class K, class V>
using entry_for = std::conditional_t<style_of<P>.read_only, const entry<K, V>, entry<K, V>>;

template <class P, class K, class V>
concept callable_on_entry = std::is_class_v<P> && std::is_invocable_v<P&, entry_for<P, K, V>&>;

/// Says in one error what is wrong with a processor, and gives the result of one that is right.
template <class P, class K, class V>
struct checked_processor {
  static_assert(callable_on_entry<P, K, V>,
                "partita: an entry processor is a function object or a lambda that takes "
                "`partita::entry<K, V>&` or `const partita::entry<K, V>&`, with the K and V of its "
                "map, and then the arguments of the call");
  using result = void;
};
template <class P, class K, class V>
  requires callable_on_entry<P, K, V>
struct checked_processor<P, K, V> {
  static_assert(!std::is_nothrow_invocable_v<P&, entry_for<P, K, V>&>,
                "partita: an entry processor must not be noexcept, because value() and edit() "
                "throw for an absent key, which would abort the member");
  using result = std::decay_t<std::invoke_result_t<P&, entry_for<P, K, V>&>>;
};

template <class P, class K, class V>
using result_of = checked_processor<P, K, V>::result;

/// Runs on `e` what the backups run for `processor`: itself, or what its `backup()` gives, with
/// the arguments of the call if that takes them.
template <class P, class K, class V, class... Args>
void run_as_backup(const P& processor, entry<K, V>& e, const Args&... args) {
  if constexpr (is_a<P, bound>) {
    std::apply([&](const auto&... own) { run_as_backup(processor.function, e, args..., own...); },
               processor.arguments);
  } else if constexpr (requires(P& copy) { copy.backup(); }) {
    auto backup = P{processor}.backup();
    if constexpr (std::is_invocable_v<decltype(backup)&, entry<K, V>&, const Args&...>)
      static_cast<void>(backup(e, args...));
    else
      static_cast<void>(backup(e));
  } else {
    static_cast<void>(call_shared(processor, static_cast<entry_for<P, K, V>&>(e), args...));
  }
}

} // namespace partita::detail
