#pragma once

// An aggregation has
//
//   Acc start() const, or `template <class Item> Acc start() const`
//   void add(Acc&, const Item&) const
//   void combine(Acc&, Acc) const
//   Result finish(Acc) const, unless the result is the accumulator
//
// It and its accumulator are serializable. Items and accumulators come in any order. One with
// `static constexpr bool needs_items = true` has no result for no items. One with `keeps_items`
// has an accumulator that grows with each item, so a sliding window keeps no partial sums of it.

#include "partita/processors/jobs/items.hpp"

#include <algorithm>

namespace partita {
namespace detail {

template <class T, class Op>
auto start_of(const Op& op) {
  if constexpr (requires { op.template start<T>(); })
    return op.template start<T>();
  else
    return op.start();
}

template <class Op, class Acc, class T>
void add_to(const Op& op, Acc& so_far, const T& item) {
  if constexpr (requires { op.add(so_far, item); })
    op.add(so_far, item);
  else
    op.add(so_far, own(item));
}

template <class Op, class Acc>
auto finish_of(const Op& op, Acc&& whole) {
  if constexpr (requires { op.finish(std::forward<Acc>(whole)); })
    return op.finish(std::forward<Acc>(whole));
  else
    return std::forward<Acc>(whole);
}

template <class Op, class T>
using accumulator_of = decltype(start_of<T>(std::declval<const Op&>()));

template <class Op>
concept needs_items = requires { requires Op::needs_items; };

template <class Op>
concept keeps_items = requires { requires Op::keeps_items; };

/// What `F` makes of an item, as it is kept.
template <class F, class T>
owned_item<applied<F, const T&>> value_of(const F& f, const T& item) {
  return own(call_shared(f, argument<F>(item)));
}

template <class T>
void add_exactly(T& sum, const auto& more) {
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(sum, +more, &sum))
      throw error{errc::too_large, "the sum does not fit 64 bits; add doubles"};
  } else if constexpr (requires { sum += static_cast<T>(more); }) {
    sum += static_cast<T>(more);
  } else {
    static_assert(std::is_integral_v<T>,
                  "partita: these cannot be added up; say what to add, as in "
                  "summing{partita::field<&type::member>}");
  }
}

template <class T>
using wide = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == sizeof(std::uint64_t), T,
                       std::int64_t>,
    std::conditional_t<std::is_floating_point_v<T>, double, T>>;

/// The value that comes first by `Order`.
template <class F, class Order>
struct extreme {
  static constexpr bool needs_items = true;

  F of = {};

  template <class T>
  std::optional<key_of<F, T>> start() const {
    return {};
  }
  void add(auto& best, const auto& item) const { combine(best, std::optional{value_of(of, item)}); }
  template <class V>
  static void combine(std::optional<V>& best, std::optional<V> other) {
    if (other && (!best || Order{}(*other, *best)))
      best = std::move(other);
  }
  static auto finish(auto best) { return std::move(best).value(); }
  void serialize(auto& ar, unsigned) { ar & of; }
};

} // namespace detail

/// Those that take a function aggregate what that gives for each item, and otherwise the items.
namespace aggregates {

struct counting {
  static std::int64_t start() { return 0; }
  static void add(std::int64_t& count, const auto& /*item*/) { ++count; }
  static void combine(std::int64_t& count, std::int64_t other) { count += other; }
};

/// Whole numbers are added in 64 bits, and an overflow fails the job.
template <class F = std::identity>
struct summing {
  F of = {};

  template <class T>
  detail::wide<detail::key_of<F, T>> start() const {
    return {};
  }
  void add(auto& sum, const auto& item) const {
    detail::add_exactly(sum, detail::value_of(of, item));
  }
  static void combine(auto& sum, const auto& other) { detail::add_exactly(sum, other); }
  void serialize(auto& ar, unsigned) { ar & of; }
};

template <class F = std::identity>
struct averaging {
  static constexpr bool needs_items = true;
  using sum_and_count = std::pair<double, std::int64_t>;

  F of = {};

  static sum_and_count start() { return {}; }
  void add(sum_and_count& all, const auto& item) const {
    combine(all, {static_cast<double>(detail::value_of(of, item)), 1});
  }
  static void combine(sum_and_count& all, const sum_and_count& other) {
    all = {all.first + other.first, all.second + other.second};
  }
  static double finish(const sum_and_count& all) {
    return all.first / static_cast<double>(all.second);
  }
  void serialize(auto& ar, unsigned) { ar & of; }
};

template <class F = std::identity>
struct minimum : detail::extreme<F, std::less<>> {
  minimum() = default;
  explicit minimum(F f) : minimum::extreme{std::move(f)} {}
};

template <class F = std::identity>
struct maximum : detail::extreme<F, std::greater<>> {
  maximum() = default;
  explicit maximum(F f) : maximum::extreme{std::move(f)} {}
};

/// The `count` items for which `by` gives the most, from the greatest down.
template <class F = std::identity>
struct top {
  std::size_t count = 1;
  F by = {};

  template <class T>
  std::vector<detail::owned_item<T>> start() const {
    return {};
  }
  template <class T>
  void add(std::vector<T>& heap, const auto& item) const {
    if constexpr (detail::has_views<decltype(item)>) {
      add(heap, detail::own(item));
    } else if (heap.size() < count) {
      heap.push_back(item);
      std::ranges::push_heap(heap, is_greater());
    } else if (count != 0 && is_greater()(item, heap.front())) {
      std::ranges::pop_heap(heap, is_greater());
      heap.back() = item;
      std::ranges::push_heap(heap, is_greater());
    }
  }
  void combine(auto& heap, const auto& other) const {
    for (const auto& item : other)
      add(heap, item);
  }
  auto finish(auto heap) const { return std::ranges::sort_heap(heap, is_greater()), heap; }
  void serialize(auto& ar, unsigned) { ar & count & by; }

  auto is_greater() const {
    return [this](const auto& a, const auto& b) {
      return detail::call_shared(by, b) < detail::call_shared(by, a);
    };
  }
};

template <class F = std::identity>
struct to_vector {
  static constexpr bool keeps_items = true;

  F of = {};

  template <class T>
  std::vector<detail::key_of<F, T>> start() const {
    return {};
  }
  void add(auto& all, const auto& item) const { all.push_back(detail::value_of(of, item)); }
  static void combine(auto& all, auto other) { std::ranges::move(other, std::back_inserter(all)); }
  void serialize(auto& ar, unsigned) { ar & of; }
};

/// Several at once. It gives a tuple of their results.
template <class... Ops>
class all_of {
public:
  static constexpr bool needs_items = (detail::needs_items<Ops> || ...);
  static constexpr bool keeps_items = (detail::keeps_items<Ops> || ...);

  all_of() = default;
  explicit all_of(Ops... ops) : ops_(std::move(ops)...) {}

  template <class T>
  auto start() const {
    return each(
        [this](auto... i) { return std::make_tuple(detail::start_of<T>(std::get<i>(ops_))...); });
  }
  void add(auto& all, const auto& item) const {
    each([&](auto... i) { (detail::add_to(std::get<i>(ops_), std::get<i>(all), item), ...); });
  }
  void combine(auto& all, auto other) const {
    each([&](auto... i) {
      (std::get<i>(ops_).combine(std::get<i>(all), std::move(std::get<i>(other))), ...);
    });
  }
  auto finish(auto all) const {
    return each([&](auto... i) {
      return std::make_tuple(detail::finish_of(std::get<i>(ops_), std::move(std::get<i>(all)))...);
    });
  }
  void serialize(auto& ar, unsigned) { ar & ops_; }

private:
  /// Calls `f` with all the indexes, as constants.
  static auto each(const auto& f) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return f(std::integral_constant<std::size_t, I>{}...);
    }(std::index_sequence_for<Ops...>{});
  }

  std::tuple<Ops...> ops_;
};

template <class F>
summing(F) -> summing<F>;
template <class F>
averaging(F) -> averaging<F>;
template <class F>
top(std::size_t, F) -> top<F>;
top(std::size_t) -> top<>;
template <class F>
to_vector(F) -> to_vector<F>;

} // namespace aggregates
} // namespace partita
