#pragma once

#include "partita/processors/connectors/ends.hpp"
#include "partita/processors/pipeline/grouping.hpp"
#include "partita/processors/pipeline/joining.hpp"
#include "partita/processors/pipeline/sorting.hpp"
#include "partita/processors/pipeline/stateless.hpp"
#include "partita/processors/streams/sessions.hpp"
#include "partita/processors/streams/sliding.hpp"

namespace partita {

template <class T>
class stage;
template <class T, class Key>
class grouped;
template <class T, class Key, class Shape>
class windowed;

namespace detail {

/// A vertex of a pipeline, and the way to add others after it.
class pipe_end {
public:
  /// Adds a vertex with no edge yet. Its name gets a number if it is taken.
  pipe_end(std::shared_ptr<blueprint> plan, vertex_plan vertex);

  /// Adds the edge from `earlier`, which must be of the same pipeline.
  void follow(const pipe_end& earlier, wire::edge how) const;

  /// Adds a vertex after this one.
  template <class M>
  auto then(std::string name, const M& meta, wire::edge how) const {
    const pipe_end next{plan, vertex_plan::of(std::move(name), meta)};
    next.follow(*this, std::move(how));
    return stage<typename supplied<M>::output>{next};
  }

  std::shared_ptr<blueprint> plan;
  blueprint::vertex_ptr vertex;
};

inline wire::edge fused_edge() {
  return {.routing = wire::routing::fused};
}

/// To where each key belongs, or all to one processor if there are no groups.
template <class T, class Key>
wire::edge edge_by(const Key& key, bool has_groups) {
  return {.routing = has_groups ? wire::routing::partitioned : wire::routing::all_to_one,
          .is_distributed = true,
          .writer = writer_for<T>(key)};
}

} // namespace detail

/// A stage of a pipeline that emits `T`. Each call adds a stage after it, so several make branches.
///
/// The functions are serializable objects or lambdas without captures. Each processor has its own
/// copy. A function may take a `std::string` where the items are views.
template <class T>
class stage {
public:
  using value_type = T;

  explicit stage(detail::pipe_end end) : end_(std::move(end)) {}

  /// What errors, counts and Graphviz call it.
  stage named(std::string name) const {
    return end_.plan->rename(*end_.vertex, std::move(name)), *this;
  }

  /// For a stage that is not fused: its processors on each member, and those of all that are fused
  /// to it.
  stage local_parallelism(std::size_t count) const {
    return end_.vertex->local_parallelism = detail::checked_parallelism(count), *this;
  }

  // Stages that are fused to this one

  template <class F>
  auto map(F f) const {
    return fuse<detail::mapping<T, F>>("map", std::move(f));
  }

  template <class F>
  stage filter(F passes) const {
    return fuse<detail::filtering<T, F>>("filter", std::move(passes));
  }

  /// `f(item)` gives a range, or `f(item, emit)` calls `emit` with each. If `emit` is an `auto&`,
  /// it takes `T`, or else the type that is named.
  template <class Emitted = void, class F>
  auto flat_map(F f) const {
    return fuse<detail::flat_mapping<T, F, Emitted>>("flat_map", std::move(f));
  }

  /// Shows `look` each item, on the member where that is.
  template <class F>
  stage peek(F look) const {
    return fuse<detail::peeking<T, F>>("peek", std::move(look));
  }

  /// Gives each item the event time `time_of(item)`, which later stages pass on. In a stream it
  /// must be fused to the source.
  template <class F>
  stage timestamps(F time_of, event_time rule = {}) const {
    detail::checked_span("the lag", rule.lag, {});
    detail::checked_span(
        "idle_after", std::min<detail::any_duration>(rule.idle_after, std::chrono::years{1}), {});
    return fuse<detail::timestamping<T, F>>("timestamps", std::move(time_of), rule)
        .with({.sets_time = true});
  }

  /// Emits each item with the value that the map has for `key(item)`, or with none.
  template <class K, class V, class Key>
  auto look_up(std::string map, Key key) const {
    return fuse<detail::looking_up<T, Key, K, V>>("look_up", detail::map_name{std::move(map)},
                                                  std::move(key));
  }

  /// Emits a pair for each item and each of `small` with the same key. Every member holds all of
  /// `small`.
  template <class U, class Key, class OtherKey>
  auto hash_join(const stage<U>& small, Key key, OtherKey other_key) const {
    return join<false>(small, std::move(key), std::move(other_key));
  }

  /// The same with an optional second, which is empty for an item that has no match.
  template <class U, class Key, class OtherKey>
  auto left_hash_join(const stage<U>& small, Key key, OtherKey other_key) const {
    return join<true>(small, std::move(key), std::move(other_key));
  }

  // Stages to which the items are sent

  template <class Key>
  grouped<T, Key> group_by(Key key) const {
    return {end_, std::move(key)};
  }

  /// Emits one result for all items, or none if there are none and `op` needs some.
  template <class Op>
  auto aggregate(const Op& op) const {
    return as_one_group().template in_two_steps<detail::emitting::result>("aggregate", op);
  }

  /// Emits `f(state, item)`, with one state for all items. It may be given a life.
  template <class State, class F>
  auto map_stateful(State initial, F f,
                    std::convertible_to<detail::any_duration> auto... life) const {
    return as_one_group().map_stateful(std::move(initial), std::move(f), life...);
  }

  /// Emits the result so far, for each item.
  template <class Op>
  auto rolling_aggregate(const Op& op) const {
    return as_one_group().rolling_aggregate(op);
  }

  /// Takes one of `partita::windows`, for all items together.
  template <class Shape>
  auto window(Shape shape) const {
    return as_one_group().window(shape);
  }

  auto distinct() const {
    return group_by(std::identity{})
        .template in_two_steps<detail::emitting::key>("distinct", detail::nothing{});
  }

  /// One processor holds all items, and emits them in order. Fused stages and sinks keep that.
  template <class Less = std::less<>>
  auto sort(const Less& less = {}) const {
    using item = detail::owned_item<T>;
    static_assert(std::is_invocable_r_v<bool, Less&, const item&, const item&>,
                  "partita: sort takes a function that says whether one item is less than another, "
                  "unless the items have operator<");
    return fuse<detail::run_sorting<T, Less>>("sort-runs", less)
        .end_
        .then("sort", detail::just_one<detail::run_merging<item, Less>>(less),
              detail::edge_by<std::vector<item>>(detail::in_rotation{}, false))
        .with({.needs_end = true});
  }

  /// The items of both, in no order.
  template <class U>
  stage merge(const stage<U>& other) const {
    static_assert(std::is_same_v<detail::owned_item<T>, detail::owned_item<U>>,
                  "partita: merge takes a stage with the same type of item");
    auto both = transform("merge", detail::everywhere<detail::forwarding<T, false>>());
    both.end_.follow(other.end_, {.writer = detail::writer_for<U>()});
    return both;
  }

  /// Deals the items out to the processors on all members.
  stage rebalance() const {
    return end_.then("rebalance", detail::everywhere<detail::forwarding<T, false>>(),
                     {.is_distributed = true, .writer = detail::writer_for<T>()});
  }

  /// A stage of your own processors, which take their items in turn on each member.
  template <class M>
  auto transform(std::string name, const M& meta) const {
    return end_.then(std::move(name), meta, {.writer = detail::writer_for<T>()});
  }

  /// Ends this branch with one of `partita::sinks`.
  template <class Sink>
  void write(const Sink& sink) const {
    const detail::pipe_end last{end_.plan, sink.template plan_for<T>()};
    if constexpr (requires { requires Sink::is_sent_items; })
      last.follow(end_, {.writer = detail::writer_for<T>()});
    else
      last.follow(end_, detail::fused_edge());
  }

  /// Gives what `job::collect` takes.
  vertex<T> write(sinks::submitter /*sink*/) const {
    const auto last = fuse<detail::forwarding<T, true>>("submitter").end_.vertex;
    last->collector = detail::writer_for<T>();
    return vertex<T>{last};
  }

private:
  template <class>
  friend class stage;
  template <class, class>
  friend class grouped;
  template <class, class, class>
  friend class windowed;

  stage with(wire::stream_traits traits) const { return end_.vertex->stream = traits, *this; }

  template <class P, class... Settings>
  auto fuse(std::string name, Settings... settings) const {
    return end_.then(std::move(name), detail::everywhere<P>(std::move(settings)...),
                     detail::fused_edge());
  }

  auto as_one_group() const { return group_by(detail::same_key{}); }

  template <bool KeepsAll, class U, class Key, class OtherKey>
  auto join(const stage<U>& small, Key key, OtherKey other_key) const {
    using namespace detail;
    static_assert(std::is_same_v<key_of<Key, T>, key_of<OtherKey, U>>,
                  "partita: the two sides of a join must have keys of one type");
    const auto table = std::to_string(end_.plan->vertices().size());
    const auto built =
        small.end_
            .then("join-table",
                  on_each_member<table_building<U, OtherKey>>(table, std::move(other_key)),
                  {.routing = wire::routing::broadcast,
                   .is_distributed = true,
                   .writer = writer_for<U>()})
            .with({.needs_end = true});
    // The writer is for a join with a branch of its own source, which cannot be fused.
    auto joined =
        end_.then("hash_join",
                  everywhere<table_probing<T, Key, owned_item<U>, KeepsAll>>(table, std::move(key)),
                  {.routing = wire::routing::fused, .writer = writer_for<T>()});
    joined.end_.follow(built.end_, {.input = 1,
                                    .routing = wire::routing::broadcast,
                                    .is_buffered = true,
                                    .priority = -1,
                                    .writer = writer_for<table_is_whole>()});
    return joined;
  }

  detail::pipe_end end_;
};

/// A stage whose items have keys. Keys are equal when they serialize the same.
template <class T, class Key>
class grouped {
  using key_type = detail::key_of<Key, T>;
  static constexpr bool has_groups = !std::is_same_v<Key, detail::same_key>;

public:
  grouped(detail::pipe_end end, Key key) : end_(std::move(end)), key_(std::move(key)) {}

  /// Emits a pair of each key and its result.
  template <class Op>
  auto aggregate(const Op& op) const {
    return in_two_steps<detail::emitting::key_and_result>("aggregate", op);
  }

  /// Emits any one item for each key.
  auto distinct() const {
    return in_two_steps<detail::emitting::result>("distinct", detail::any_item{});
  }

  /// Emits each key of either side, with a pair of the two results. That of an aggregation which
  /// needs items is an optional.
  template <class U, class OtherKey, class Op = aggregates::to_vector<>,
            class OtherOp = aggregates::to_vector<>>
  auto co_group(const grouped<U, OtherKey>& other, const Op& op = {},
                const OtherOp& other_op = {}) const {
    using namespace detail;
    static_assert(std::is_same_v<key_type, key_of<OtherKey, U>>,
                  "partita: the two sides of a co-group must have keys of one type");
    auto both = in_two_steps<emitting::key_and_result>(
        "co_group", side_by_side<0, T, U, Op, OtherOp>{{op, other_op}});
    const auto second =
        other.accumulate("co_group", side_by_side<1, T, U, Op, OtherOp>{{op, other_op}});
    both.end_.follow(second.end_,
                     edge_by<typename decltype(second)::value_type>(first_of_pair{}, true));
    return both;
  }

  /// Emits `f(state, item)`, with a state for each key. The items that one processor has emitted
  /// for a key keep their order.
  template <class State, class F>
  auto map_stateful(State initial, F f) const {
    check_takes_state<State, F>();
    return transform("map_stateful", place<detail::stateful_mapping<T, Key, State, F>>(
                                         key_, std::move(initial), std::move(f)));
  }

  /// The same, but a key's state is dropped once it has had no item for so much event time.
  template <class State, class F>
  auto map_stateful(State initial, F f, detail::any_duration life) const {
    check_takes_state<State, F>();
    return transform("map_stateful",
                     place<detail::expiring_mapping<T, Key, State, F>>(
                         key_, std::move(initial), std::move(f),
                         detail::checked_span("a state's life", life, timestamp::duration{1})))
        .with({.needs_time = true});
  }

  /// Emits for each item a pair of its key and the key's result so far. It may be given a life.
  template <class Op>
  auto rolling_aggregate(const Op& op,
                         std::convertible_to<detail::any_duration> auto... life) const {
    const auto made = map_stateful(detail::start_of<T>(op),
                                   detail::rolling<Key, Op, has_groups>{key_, op}, life...);
    return made.named(end_.plan->free_name("rolling_aggregate"));
  }

  /// Takes one of `partita::windows`.
  template <class Shape>
  windowed<T, Key, Shape> window(Shape shape) const {
    static_assert(detail::one_of<Shape, windows::sliding, windows::session>,
                  "partita: window takes windows::tumbling, windows::sliding or windows::session");
    return {*this, shape};
  }

  /// A stage of your own processors, each of which takes all the items of its keys.
  template <class M>
  auto transform(std::string name, const M& meta) const {
    return end_.then(std::move(name), meta, detail::edge_by<T>(key_, has_groups));
  }

private:
  template <class>
  friend class stage;
  template <class, class>
  friend class grouped;
  template <class, class, class>
  friend class windowed;

  template <class State, class F>
  static void check_takes_state() {
    static_assert(!std::is_invocable_v<F&, State, detail::argument_of<F, T, State&>>,
                  "partita: the function of map_stateful takes the state as `State&` or `auto&`");
  }

  template <class P, class... Settings>
  static auto place(Settings... settings) {
    if constexpr (has_groups)
      return detail::everywhere<P>(std::move(settings)...);
    else
      return detail::just_one<P>(std::move(settings)...);
  }

  template <class Op>
  auto accumulate(const std::string& name, const Op& op) const {
    return stage<T>{end_}.template fuse<detail::accumulating<T, Key, Op>>(name + "-locally", key_,
                                                                          op);
  }

  template <detail::emitting What, class Op>
  auto in_two_steps(const std::string& name, const Op& op) const {
    using namespace detail;
    using accumulator = accumulator_of<Op, T>;
    std::optional<accumulator> empty;
    if (!has_groups && !needs_items<Op>)
      empty = start_of<T>(op);
    return accumulate(name, op)
        .end_
        .then(name, place<combining<key_type, accumulator, Op, What>>(op, std::move(empty)),
              edge_by<std::pair<key_type, accumulator>>(first_of_pair{}, has_groups))
        .with({.needs_end = true});
  }

  detail::pipe_end end_;
  Key key_;
};

/// A stage whose items fall into windows of event time.
template <class T, class Key, class Shape>
class windowed {
  using groups = grouped<T, Key>;

public:
  windowed(groups items, Shape shape) : items_(std::move(items)), shape_(shape) {}

  /// Emits a `keyed_window_result`, or with no keys a `window_result`, for each window that has
  /// events, once the watermark has passed it. Late events are counted, and dropped.
  template <class Op>
  auto aggregate(const Op& op) const {
    using namespace detail;
    if constexpr (is_sliding) {
      using part = pane_part<key_of<Key, T>, accumulator_of<Op, T>>;
      const auto parts = stage<T>{items_.end_}.template fuse<pane_accumulating<T, Key, Op>>(
          "window-locally", items_.key_, op, shape_.slide);
      using windowing = sliding_windowing<part, key_of_part, accumulator_of<Op, T>, Op,
                                          groups::has_groups, false>;
      return parts.end_
          .then("window", groups::template place<windowing>(key_of_part{}, op, shape_),
                edge_by<part>(key_of_part{}, groups::has_groups))
          .with({.needs_time = true, .grain = shape_.slide});
    } else {
      return in_one_step<false>(op);
    }
  }

  /// Gives that stage, and one with the late events. Every event is then sent to its key's member.
  template <class Op>
  auto aggregate_with_late(const Op& op) const {
    const auto both = in_one_step<true>(op);
    using either = decltype(both)::value_type;
    const auto results = both.template fuse<detail::picking<either, 0>>("results");
    return std::pair{results, both.template fuse<detail::picking<either, 1>>("late")};
  }

private:
  static constexpr bool is_sliding = std::is_same_v<Shape, windows::sliding>;

  template <bool KeepsLate, class Op>
  auto in_one_step(const Op& op) const {
    using namespace detail;
    if constexpr (is_sliding) {
      using windowing =
          sliding_windowing<T, Key, accumulator_of<Op, T>, Op, groups::has_groups, KeepsLate>;
      return items_.transform("window", groups::template place<windowing>(items_.key_, op, shape_))
          .with({.needs_time = true, .grain = shape_.slide});
    } else {
      using windowing = session_windowing<T, Key, Op, groups::has_groups, KeepsLate>;
      return items_
          .transform("window", groups::template place<windowing>(items_.key_, op, shape_.gap))
          .with({.needs_time = true});
    }
  }

  groups items_;
  Shape shape_;
};

/// A job as stages, which it compiles to a `dag`. It can be submitted many times. It is not
/// thread-safe.
class pipeline {
public:
  pipeline() = default;
  pipeline(pipeline&&) noexcept = default;
  pipeline& operator=(pipeline&&) noexcept = default;
  ~pipeline() = default;

  /// Starts a branch with one of `partita::sources`.
  template <class T>
  stage<T> read(const source<T>& from) {
    return stage<T>{{plan(), from.plan}};
  }

  dag to_dag() const;

private:
  const std::shared_ptr<detail::blueprint>& plan();

  std::shared_ptr<detail::blueprint> plan_;
};

} // namespace partita
