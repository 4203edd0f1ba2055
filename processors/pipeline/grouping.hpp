#pragma once

// The processors of the stages that keep something for each key.

#include "partita/processors/jobs/outbox.hpp"
#include "partita/processors/pipeline/aggregates.hpp"
#include "partita/processors/pipeline/lookahead.hpp"
#include "partita/processors/pipeline/short_text_table.hpp"

namespace partita::detail {

/// The key of a stage that has no groups.
struct same_key {
  bool operator()(const auto& /*item*/) const { return true; }
};

struct first_of_pair {
  const auto& operator()(const auto& pair) const { return pair.first; }
};

/// Groups that take items or whole accumulators, and give their own up at the end.
template <class K, class Acc, class Op, class Table = group_table<K, Acc>>
class group_merger {
public:
  using part = std::pair<K, Acc>;

  explicit group_merger(Op aggregation) : op(std::move(aggregation)) {}

  template <class T>
  [[gnu::always_inline]] Acc alone(const T& item) const {
    auto single = start_of<T>(op);
    add_to(op, single, item);
    return single;
  }

  template <class T>
  [[gnu::always_inline]] void add(const auto& key, const T& item) {
    if (!table.grows && table.is_large()) // an item may be a view, and cannot wait as it is
      return add({own(key), alone(item)});
    add_to(op, table.at(key, [this] { return start_of<T>(op); }), item);
    table.note_change();
  }

  [[gnu::always_inline]] void add(part&& more) {
    const auto place = table.place_of(more.first);
    waiting_.push(table, place, std::move(more), merging());
  }

  /// Gives `emit` groups until `is_full()`. True once none is left, and it starts again empty.
  bool give_up(const auto& emit, const auto& is_full) {
    waiting_.drain(table, merging());
    while (emitted_ < table.places() && !is_full())
      if (auto* group = table.row_at(emitted_++))
        emit(std::move(*group));
    if (emitted_ != table.places())
      return false;
    table.clear();
    emitted_ = 0;
    return true;
  }

  Op op;
  Table table;

private:
  auto merging() {
    return [this](position place, part&& more) __attribute__((always_inline)) {
      const auto before = table.size();
      auto& whole = table.at(place, std::move(more.first), [&] { return std::move(more.second); });
      if (table.size() != before)
        return;
      const auto added = table.grows ? weight_of(more.second) : 0;
      op.combine(whole, std::move(more.second));
      table.note_change(added);
    };
  }

  lookahead<part> waiting_;
  std::size_t emitted_ = 0;
};

/// The first step of an aggregation, where the items are. It only saves traffic, so it passes its
/// groups on whenever they take much memory, and stands aside while nearly every key is new.
template <class T, class Key, class Op>
class accumulating {
  using key_type = key_of<Key, T>;
  using accumulator = accumulator_of<Op, T>;

public:
  static constexpr bool is_fused = true;
  using output = std::pair<key_type, accumulator>;

  accumulating(Key key, const Op& op) : key_(std::move(key)), groups_(op), short_groups_(op) {}

  void init(const processor_context& context) {
    groups_.table.init(context);
    short_groups_.table.init(context);
  }

  [[gnu::always_inline]] void process(T&& item, outbox<output>& out) {
    add(key_(argument<Key>(std::as_const(item))), item, out);
    if (++items_ == trial_items || groups_.table.bytes() + short_groups_.table.bytes() > most_bytes)
        [[unlikely]]
      review(out);
  }

  bool complete(outbox<output>& out) {
    return pass_on(out, [&] { return out.full(); });
  }

private:
  static constexpr bool counts_words =
      std::is_same_v<key_type, std::string> && small_and_fixed<accumulator>;
  static constexpr std::int64_t trial_items = 65'536;
  /// One accumulator must fit an item.
  static constexpr std::size_t most_bytes =
      (group_table<key_type, accumulator>::grows ? 4 : 16) * limits::mib;

  [[gnu::always_inline]] void add(const auto& key, const T& item, outbox<output>& out) {
    if (items_ < 0) [[unlikely]]
      return out.push({own(key), groups_.alone(item)});
    if constexpr (counts_words) {
      if (key.size() <= short_text::longest)
        return short_groups_.add(short_text::of(key), item);
    }
    groups_.add(key, item);
  }

  [[gnu::noinline]] void review(outbox<output>& out) {
    const bool is_trial = items_ == trial_items;
    if (is_trial && groups_.table.size() + short_groups_.table.size() < trial_items / 8 * 7)
      return;
    items_ = is_trial ? -32 * trial_items : 0;
    belatedly([&] { pass_on(out, [] { return false; }); });
  }

  bool pass_on(outbox<output>& out, const auto& is_full) {
    if constexpr (counts_words) {
      if (!short_groups_.give_up(
              [&](auto&& group) { out.push({group.first.text(), std::move(group.second)}); },
              is_full))
        return false;
    }
    return groups_.give_up([&](output&& group) { out.push(std::move(group)); }, is_full);
  }

  Key key_;
  group_merger<key_type, accumulator, Op> groups_;
  /// Unused unless it `counts_words`.
  std::conditional_t<counts_words,
                     group_merger<short_text, accumulator, Op, short_text_table<accumulator>>,
                     decltype(groups_)>
      short_groups_;
  /// Since it last had no groups. While that is negative, it stands aside.
  std::int64_t items_ = 0;
};

/// What the second step emits for each group.
enum class emitting : std::uint8_t { key_and_result, result, key };

/// The second step, where the key belongs.
template <class K, class Acc, class Op, emitting What>
class combining {
  static auto shape(const Op& op, std::pair<K, Acc>&& group) {
    if constexpr (What == emitting::key)
      return std::move(group.first);
    else if constexpr (What == emitting::key_and_result)
      return std::make_pair(std::move(group.first), finish_of(op, std::move(group.second)));
    else
      return finish_of(op, std::move(group.second));
  }

public:
  using output = decltype(shape(std::declval<const Op&>(), std::declval<std::pair<K, Acc>>()));

  /// With `empty`, it has a result even for no items.
  combining(Op op, std::optional<Acc> empty) : merger_(std::move(op)), empty_(std::move(empty)) {}

  void init(const processor_context& context) { merger_.table.init(context); }

  void process(std::pair<K, Acc>&& part) { merger_.add(std::move(part)); }

  bool complete(outbox<output>& out) {
    if (merger_.table.size() == 0 && empty_)
      merger_.add({K{}, std::move(*empty_)});
    return merger_.give_up(
        [&](std::pair<K, Acc>&& group) { out.push(shape(merger_.op, std::move(group))); },
        [&] { return out.full(); });
  }

private:
  group_merger<K, Acc, Op> merger_;
  std::optional<Acc> empty_;
};

/// The aggregation that keeps nothing, for keys alone.
struct nothing {
  static std::monostate start() { return {}; }
  static void add(std::monostate /*none*/, const auto& /*item*/) {}
  static void combine(std::monostate /*none*/, std::monostate /*other*/) {}
};

/// The aggregation that keeps any one item.
struct any_item {
  template <class T>
  std::optional<owned_item<T>> start() const {
    return {};
  }
  static void add(auto& kept, const auto& item) {
    if (!kept)
      kept = own(item);
  }
  static void combine(auto& /*kept*/, const auto& /*other*/) {}
  static auto finish(auto kept) { return std::move(kept).value(); }
};

/// Aggregates the two sides of a co-group into one pair. It adds the items of one `Side`.
template <std::size_t Side, class A, class B, class OpA, class OpB>
struct side_by_side {
  using both =
      std::pair<std::optional<accumulator_of<OpA, A>>, std::optional<accumulator_of<OpB, B>>>;

  std::pair<OpA, OpB> ops;

  static both start() { return {}; }

  template <class T>
  void add(both& all, const T& item) const {
    auto& own = std::get<Side>(all);
    if (!own)
      own = start_of<std::conditional_t<Side == 0, A, B>>(std::get<Side>(ops));
    add_to(std::get<Side>(ops), *own, item);
  }

  void combine(both& all, both other) const {
    merge(ops.first, all.first, std::move(other.first));
    merge(ops.second, all.second, std::move(other.second));
  }

  auto finish(both all) const {
    return std::make_pair(result<A>(ops.first, std::move(all.first)),
                          result<B>(ops.second, std::move(all.second)));
  }

  void serialize(auto& ar, unsigned) { ar & ops; }

  static void merge(const auto& op, auto& own, auto other) {
    if (own && other)
      op.combine(*own, std::move(*other));
    else if (other)
      own = std::move(other);
  }

  template <class T, class Op>
  static auto result(const Op& op, auto own) {
    if constexpr (needs_items<Op>)
      return own ? std::optional{finish_of(op, std::move(*own))} : std::nullopt;
    else
      return finish_of(op, own ? std::move(*own) : start_of<T>(op));
  }
};

} // namespace partita::detail
