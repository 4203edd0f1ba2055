#pragma once

#include "partita/processors/jobs/steps.hpp"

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

/// A rule whose processors emit `T`.
template <class T>
struct placed {
  placement_rule rule;
};

/// Supplies copies of a processor, or what a function without parameters returns.
template <class Source>
struct repeated {
  Source source;

  auto make() const {
    if constexpr (job_processor<Source>)
      return source;
    else
      return call_shared(source);
  }

  auto get(std::size_t count) const {
    std::vector<decltype(make())> made;
    made.reserve(count);
    while (made.size() < count)
      made.push_back(make());
    return made;
  }

  void serialize(auto& ar, unsigned) { ar & source; }
};

template <class Source>
struct unbound<repeated<Source>> : unbound<Source> {};

template <class S>
using as_supplier = std::conditional_t<supplier<S>, S, repeated<S>>;

template <class S>
auto place(S source, placement_rule::target where, std::optional<std::size_t> preferred,
           bool exactly_one = false) {
  static_assert(supplier<S> || job_processor<S> || std::is_invocable_v<S&>,
                "partita: a meta-supplier is made from a supplier, from a processor to copy, or "
                "from a function without parameters that returns a processor");
  using adapter = supplier_adapter<as_supplier<S>>;
  return placed<typename adapter::output>{
      {pack<adapter>(as_supplier<S>{std::move(source)}), std::move(where), preferred, exactly_one}};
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
