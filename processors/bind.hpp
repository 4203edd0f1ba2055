#pragma once

#include "partita/messages/partition_table.hpp"
#include "partita/processors/registry/type_name.hpp"

#include <tuple>
#include <utility>

namespace partita {
namespace detail {

template <class Member>
struct member_signature;
template <class R, class... Params, bool N>
struct member_signature<R (*)(Params...) noexcept(N)> {
  using result = R;
  using parameters = std::tuple<Params...>;
};
template <class R, class F, class... Params, bool N>
struct member_signature<R (F::*)(Params...) const noexcept(N)>
    : member_signature<R (*)(Params...)> {};
template <class R, class F, class... Params, bool N>
struct member_signature<R (F::*)(Params...) noexcept(N)> : member_signature<R (*)(Params...)> {};

/// A function object with one `operator()` that is not a template.
template <class F>
concept has_signature = requires { typename member_signature<decltype(&F::operator())>::result; };

template <has_signature F>
using parameters_of = member_signature<decltype(&F::operator())>::parameters;

template <has_signature F>
inline constexpr std::size_t arity_of = std::tuple_size_v<parameters_of<F>>;

template <has_signature F, std::size_t I>
  requires(I < arity_of<F>)
using parameter = std::remove_cvref_t<std::tuple_element_t<I, parameters_of<F>>>;

/// Calls a shared function object. One that changes itself works on a copy.
template <class F, class... Args>
  requires std::is_invocable_v<F&, Args...>
decltype(auto) call_shared(const F& f, Args&&... args) {
  if constexpr (std::is_invocable_v<const F&, Args...>) {
    return f(std::forward<Args>(args)...);
  } else {
    F copy = f;
    return std::decay_t<std::invoke_result_t<F&, Args...>>(copy(std::forward<Args>(args)...));
  }
}

} // namespace detail

/// A function object with its last arguments. It serializes as they do.
template <class F, class... Args>
struct bound {
  F function;
  std::tuple<Args...> arguments;

  template <class... First>
    requires std::is_invocable_v<F&, First..., const Args&...>
  decltype(auto) operator()(First&&... first) const
      noexcept(std::is_nothrow_invocable_v<F&, First..., const Args&...>) {
    return std::apply(
        [&](const Args&... last) -> decltype(auto) {
          return detail::call_shared(function, std::forward<First>(first)..., last...);
        },
        arguments);
  }

  void serialize(auto& ar, unsigned) { ar & function & arguments; }
};

namespace detail {

/// `F`, bound to owned copies of its last `Count` parameters.
template <class F, std::size_t Count, class = std::make_index_sequence<Count>>
struct bound_tail;
template <class F, std::size_t Count, std::size_t... I>
struct bound_tail<F, Count, std::index_sequence<I...>> {
  using type =
      bound<F, owned_t<std::tuple_element_t<arity_of<F> - Count + I, parameters_of<F>>>...>;
};

/// Arguments take the types of the parameters where those are known, so that `5` and `5L` make one
/// type, which a program that never makes the call can register.
template <class F, class... Args>
struct binding {
  using type = bound<F, owned_t<Args>...>;
};
template <has_signature F, class... Args>
  requires(sizeof...(Args) < arity_of<F>)
struct binding<F, Args...> : bound_tail<F, sizeof...(Args)> {};

/// Looks through `bound` for what a function object declares and what it is called.
template <class F>
struct unbound {
  using type = F;
  static void add_parts(std::vector<type_tag>& parts) { parts.push_back(type_tag::of<F>()); }
};
template <class F, class... Args>
struct unbound<bound<F, Args...>> {
  using type = unbound<F>::type;
  static void add_parts(std::vector<type_tag>& parts) {
    unbound<F>::add_parts(parts);
    (unbound<Args>::add_parts(parts), ...);
  }
};

/// The parts of a registration: `F` and its arguments, then the `Others`.
template <class F, class... Others>
std::vector<type_tag> parts_of() {
  std::vector<type_tag> parts;
  unbound<F>::add_parts(parts);
  (parts.push_back(type_tag::of<Others>()), ...);
  return parts;
}

template <class T, class Arg>
T convert(Arg&& argument) {
  static_assert(std::is_constructible_v<T, Arg>,
                "partita: an argument does not fit the processor's parameter");
  return static_cast<T>(std::forward<Arg>(argument));
}

} // namespace detail

/// Gives `f` its last arguments, which travel with it in place of captures. Text becomes
/// `std::string`. Without arguments, the result is `f`.
template <class F, class... Args>
auto bind(F f, Args&&... args) {
  if constexpr (sizeof...(Args) == 0) {
    return f;
  } else {
    using result = detail::binding<F, Args...>::type;
    return [&]<class... Stored>(std::type_identity<bound<F, Stored...>>) {
      // NOLINTNEXTLINE(*-c-arrays): an argument may be a string literal
      return result{std::move(f), {detail::convert<Stored>(std::forward<Args>(args))...}};
    }(std::type_identity<result>{});
  }
}

} // namespace partita
