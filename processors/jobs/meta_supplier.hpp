#pragma once

#include "partita/processors/jobs/suppliers.hpp"

namespace partita {
namespace detail {

/// The one meta-supplier behind the five factories: it gives the same supplier to some members.
struct placement_rule {
  struct everywhere {};
  struct anywhere {};
  using target = std::variant<everywhere, anywhere, member, key_hash>;

  wire::parcel supplier;
  target where;
  std::optional<std::size_t> preferred;
  bool exactly_one = false;
  std::optional<member_id> chosen = std::nullopt;

  std::optional<std::size_t> preferred_local_parallelism() const { return preferred; }
  void init(const meta_context& context);
  std::function<std::optional<wire::parcel>(const member&)> get(std::span<const member>) const;

  void serialize(auto& ar, unsigned) { ar & supplier & where & preferred & exactly_one; }
};

/// A rule for processors of the type `P`.
template <class P>
struct placed {
  placement_rule rule;
};

template <class S>
using as_supplier = std::conditional_t<supplier<S>, S, repeated<S>>;

template <class S>
auto place(S source, placement_rule::target where, std::optional<std::size_t> preferred,
           bool exactly_one = false) {
  static_assert(supplier<S> || job_processor<S> || std::is_invocable_v<S&>,
                "partita: a meta-supplier is made from a supplier, from a processor to copy, or "
                "from a function without parameters that returns a processor");
  using adapter = supplier_adapter<as_supplier<S>>;
  return placed<processor_of<as_supplier<S>>>{
      {pack<adapter>(as_supplier<S>{std::move(source)}), std::move(where), preferred, exactly_one}};
}

wire::parcel pack_rule(const placement_rule& rule);

template <class M>
struct supplied {
  static_assert(meta_supplier_type<M>,
                "partita: a vertex takes a meta-supplier: one from partita::meta_supplier, or an "
                "object whose `get(std::span<const partita::member>)` returns a function from a "
                "member to its supplier");
};
template <meta_supplier_type M>
struct supplied<M> : processor_traits<processor_of<supplier_of<M>>> {
  static wire::parcel packed(const M& meta) { return pack<meta_adapter<M>>(meta); }
};
template <class P>
struct supplied<placed<P>> : processor_traits<P> {
  static wire::parcel packed(const placed<P>& meta) { return pack_rule(meta.rule); }
};

/// Makes processors that cannot be sent themselves, from the `Settings`.
template <class P, class... Settings>
struct maker {
  /// Optional, so that one which cannot be sent is the compiler's only complaint.
  std::optional<std::tuple<Settings...>> settings;

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  P operator()() const { return std::make_from_tuple<P>(settings.value()); }
  void serialize(auto& ar, unsigned) { ar & settings; }
};

/// The meta-supplier of `P(settings...)` on every member.
template <class P, class... Settings>
auto everywhere(Settings... settings) {
  return place(maker<P, Settings...>{std::tuple<Settings...>{std::move(settings)...}},
               placement_rule::everywhere{}, std::nullopt);
}

/// The same, once on each member.
template <class P, class... Settings>
auto on_each_member(Settings... settings) {
  return place(maker<P, Settings...>{std::tuple<Settings...>{std::move(settings)...}},
               placement_rule::everywhere{}, 1, true);
}

/// The same, once in the cluster.
template <class P, class... Settings>
auto just_one(Settings... settings) {
  return place(maker<P, Settings...>{std::tuple<Settings...>{std::move(settings)...}},
               placement_rule::anywhere{}, 1, true);
}

} // namespace detail

/// Meta-suppliers for the usual cases. Each takes as its `source` a supplier, a serializable
/// processor to copy, or a function without parameters that returns a processor.
namespace meta_supplier {

/// On every member, at the default local parallelism.
auto of(auto source) {
  return detail::place(std::move(source), detail::placement_rule::everywhere{}, std::nullopt);
}

/// One on every member, unless the vertex sets its own local parallelism.
auto prefer_local_parallelism_one(auto source) {
  return detail::place(std::move(source), detail::placement_rule::everywhere{}, 1);
}

/// `count` on one random member, unless the vertex sets its own local parallelism.
auto prefer_local_parallelism_on_single_member(std::size_t count, auto source) {
  return detail::place(std::move(source), detail::placement_rule::anywhere{}, count);
}

/// One on one random member, unless the vertex sets its own local parallelism.
auto random_member(auto source) {
  return prefer_local_parallelism_on_single_member(1, std::move(source));
}

/// Exactly one, on a random member. Any other local parallelism fails the job.
auto force_total_parallelism_one(auto source) {
  return detail::place(std::move(source), detail::placement_rule::anywhere{}, 1, true);
}

/// Exactly one, on the member `where` or on the primary of the key `where`.
template <class Where>
auto force_total_parallelism_one(auto source, const Where& where) {
  if constexpr (std::is_same_v<Where, member>)
    return detail::place(std::move(source), where, 1, true);
  else
    return detail::place(std::move(source), detail::key_hash::of(detail::owned_t<Where>(where)), 1,
                         true);
}

} // namespace meta_supplier
} // namespace partita
