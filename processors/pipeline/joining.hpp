#pragma once

// The processors that add to each item what belongs to its key: from a table that a hash join has
// built on each member, or from a map.

#include "partita/processors/connectors/job_map.hpp"
#include "partita/processors/jobs/processor_adapter.hpp"
#include "partita/processors/pipeline/lookahead.hpp"

namespace partita::detail {

/// No such item is ever sent. The end of their edge says that the table is whole.
struct table_is_whole {};

/// The items of a join's smaller side, by key. Most keys have one, which lies in its row.
template <class K, class T>
struct join_table {
  struct matches {
    T first;
    /// One more than the index of the next in `others`, or 0.
    std::uint32_t next = 0;

    void serialize(auto& ar, unsigned) { ar & first & next; }
  };

  group_table<K, matches> by_key;
  std::deque<matches> others;
};

template <class T, class Key>
class table_building {
  using table = join_table<key_of<Key, T>, owned_item<T>>;

public:
  using output = table_is_whole;

  table_building(std::string name, Key key) : name_(std::move(name)), key_(std::move(key)) {}

  void init(const processor_context& context) {
    context_ = &context;
    table_ = context.shared<table>(name_);
    table_->by_key.init(context);
  }

  void process(T&& item) {
    const auto place = table_->by_key.place_of(key_(argument<Key>(std::as_const(item))));
    waiting_.push(table_->by_key, place, own(std::move(item)), inserting());
  }

  void complete() { waiting_.drain(table_->by_key, inserting()); }

private:
  using row = table::matches;

  auto inserting() {
    return [this](position place, owned_item<T>&& item) {
      auto& [by_key, others] = *table_;
      const auto before = by_key.size();
      auto& found =
          by_key.at(place, own(key_(std::as_const(item))), [&] { return row{std::move(item)}; });
      if (by_key.size() != before)
        return;
      context_->hold(weight_of(others.emplace_back(row{std::move(item), found.next})));
      found.next = static_cast<std::uint32_t>(others.size());
    };
  }

  std::string name_;
  Key key_;
  const processor_context* context_ = nullptr;
  std::shared_ptr<table> table_;
  lookahead<owned_item<T>> waiting_;
};

/// With `KeepsAll`, an item that has no match is emitted too.
template <class T, class Key, class Other, bool KeepsAll>
class table_probing {
  using table = join_table<key_of<Key, T>, Other>;

public:
  using inputs = std::tuple<T, table_is_whole>;
  using output =
      std::pair<owned_item<T>, std::conditional_t<KeepsAll, std::optional<Other>, Other>>;

  table_probing(std::string name, Key key) : name_(std::move(name)), key_(std::move(key)) {}

  void init(const processor_context& context) {
    context_ = &context;
    table_ = context.shared<table>(name_);
  }

  void process(input<0> /*stream*/, T&& item, outbox<output>& out) {
    keyed_item next{own(key_(argument<Key>(std::as_const(item)))), {}, context_->event_time()};
    next.item = own(std::move(item));
    const auto place = table_->by_key.place_of(next.key);
    waiting_.push(table_->by_key, place, std::move(next), probing(out));
  }
  static void process(input<1> /*builder*/, table_is_whole /*never*/) {}

  void flush(outbox<output>& out) { waiting_.drain(table_->by_key, probing(out)); }
  void complete(outbox<output>& out) { flush(out); }

private:
  struct keyed_item {
    key_of<Key, T> key;
    owned_item<T> item;
    timestamp time;
  };

  auto probing(outbox<output>& out) const {
    return [this, &out](position place, keyed_item&& next) {
      const auto* match = table_->by_key.find(place, next.key);
      for (; match != nullptr && match->next != 0; match = &table_->others[match->next - 1])
        out.push_at(next.time, {next.item, match->first});
      if (match != nullptr)
        out.push_at(next.time, {std::move(next.item), match->first});
      else if constexpr (KeepsAll)
        out.push_at(next.time, {std::move(next.item), std::nullopt});
    };
  }

  std::string name_;
  Key key_;
  const processor_context* context_ = nullptr;
  std::shared_ptr<const table> table_;
  lookahead<keyed_item> waiting_;
};

/// Reads many keys at a time, and keeps the order of its items.
template <class T, class Key, class K, class V>
class looking_up {
public:
  static constexpr bool is_fused = true;
  using output = std::pair<owned_item<T>, std::optional<V>>;

  looking_up(map_name map, Key key) : name_(std::move(map)), key_(std::move(key)) {}

  void init(const processor_context& context) {
    context_ = &context;
    map_ = std::make_unique<job_map<K, V>>(context, name_);
  }

  void process(T&& item, outbox<output>& out) {
    if (!asked_.empty())
      belatedly([&] { emit_what_has_come(out); });
    open_.keys.push_back(convert_item<K>(key_(argument<Key>(std::as_const(item)))));
    open_.times.push_back(context_->event_time());
    open_.bytes += weight_of(open_.items.emplace_back(own(std::move(item))));
    if (open_.items.size() >= 2 * limits::slice_entries || open_.bytes >= limits::slice_bytes)
      ask();
  }

  bool complete(outbox<output>& out) { return flush(out); }

  bool flush(outbox<output>& out) {
    emit_what_has_come(out);
    if (!open_.items.empty())
      ask();
    return asked_.empty();
  }

private:
  struct question {
    std::vector<owned_item<T>> items;
    std::vector<K> keys;
    std::vector<timestamp> times;
    std::size_t bytes = 0;
    decltype(std::declval<partita::map<K, V>>().get_all_async(std::vector<K>{})) answer;
  };

  void ask() {
    auto& sent = asked_.emplace_back(std::exchange(open_, {}));
    context_->hold(sent.bytes);
    sent.answer = map_->handle().get_all_async(sent.keys);
    context_->wait_for(sent.answer);
  }

  void emit_what_has_come(outbox<output>& out) {
    for (; !asked_.empty() && asked_.front().answer.ready(); asked_.pop_front()) {
      auto& [items, keys, times, bytes, answer] = asked_.front();
      const auto values = std::move(answer).get();
      for (std::size_t i = 0; i < items.size(); ++i) {
        const auto found = values.find(keys[i]);
        out.push_at(times[i],
                    {std::move(items[i]),
                     found != values.end() ? std::optional<V>{found->second} : std::nullopt});
      }
      context_->release(bytes);
    }
  }

  map_name name_;
  Key key_;
  const processor_context* context_ = nullptr;
  std::unique_ptr<job_map<K, V>> map_;
  question open_;
  std::deque<question> asked_;
};

} // namespace partita::detail
