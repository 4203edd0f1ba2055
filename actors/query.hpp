#pragma once

#include "partita/actors/pages.hpp"
#include "partita/actors/queries/query_call.hpp"

namespace partita {

/// The entries of a map that pass a predicate, or something of each. It is only a description: each
/// call below runs it anew, where the entries lie. Items come in no particular order.
template <class K, class V, class Projection = detail::whole_rows>
class [[nodiscard]] query {
  using enum detail::manner;
  using projected = detail::projected<Projection, K, V>;
  using reader = detail::item_reader<K, V, Projection>;

public:
  /// At first a pair of a key and its value.
  using item = detail::owned_item<projected>;

  /// Use `map::query`.
  query(detail::map_core map, detail::packed_filter predicate, Projection projection = {})
      : map_(std::move(map)),
        predicate_(std::move(predicate)),
        projection_(std::move(projection)) {}

  /// Its items are what `f(value)` or `f(key, value)` gives.
  template <class F>
  query<K, V, detail::row_attributes<F>> select(F f) const
    requires std::is_same_v<Projection, detail::whole_rows>
  {
    static_assert(std::is_class_v<F> && (std::is_invocable_v<F&, const V&> ||
                                         std::is_invocable_v<F&, const K&, const V&>),
                  "partita: select takes partita::field<&type::member>, or a function object or a "
                  "lambda of a value, or of a key and a value");
    return {map_, predicate_, {std::move(f)}};
  }
  query<K, V, detail::row_keys> keys() const { return {map_, predicate_}; }
  query<K, V, detail::row_values> values() const { return {map_, predicate_}; }

  std::vector<item> to_vector() const { return start_items(blocking)->take(); }
  future<std::vector<item>> to_vector_async() const { return future{start_items(asynchronous)}; }

  /// The result of an aggregation. That of one which needs items is optional.
  template <class Op>
  auto aggregate(const Op& op) const {
    return start_aggregate(blocking, op)->take();
  }
  template <class Op>
  auto aggregate_async(const Op& op) const {
    return future{start_aggregate(asynchronous, op)};
  }

  std::int64_t count() const { return keys().aggregate(aggregates::counting{}); }
  future<std::int64_t> count_async() const {
    return keys().aggregate_async(aggregates::counting{});
  }

  partita::pages<item> pages(std::size_t page_size = 1024) const {
    return {map_, reader::type(), detail::packed("query", projection_) + predicate_.bytes,
            page_size, [](detail::iarchive& in) { return in.read<item>(); }};
  }

  /// Goes through the items page by page.
  auto begin() const { return pages().begin(); }
  std::default_sentinel_t end() const noexcept { return {}; }

private:
  auto start_items(detail::manner how) const {
    return detail::query_call<reader, detail::all_items<item>>::start(map_, how, projection_,
                                                                      predicate_, {});
  }

  template <class Op>
  auto start_aggregate(detail::manner how, const Op& op) const {
    using adder = detail::aggregating_reader<K, V, Projection, Op>;
    return detail::query_call<adder, detail::all_accumulators<Op, projected>>::start(
        map_, how, typename adder::spec{projection_, op}, predicate_, {op});
  }

  detail::map_core map_;
  detail::packed_filter predicate_;
  Projection projection_;
};

} // namespace partita
