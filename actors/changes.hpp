#pragma once

#include "partita/actors/events/feed.hpp"
#include "partita/actors/future.hpp"
#include "partita/processors/query/filter.hpp"

namespace partita {

/// A place in a map's journal. It can be serialized, and any node can go on from it.
struct bookmark {
  std::vector<wire::journal_mark> marks;

  bool operator==(const bookmark&) const = default;
  void serialize(auto& ar, unsigned) { ar & marks; }
};

/// What one read of a journal gave, and where the next is to start.
template <class K, class V>
struct event_page {
  std::vector<event<K, V>> events;
  bookmark next;
};

/// While any copy of it lasts, its function is given events. Any thread may use it.
class [[nodiscard]] listener {
public:
  /// One that has stopped.
  listener() = default;
  explicit listener(std::shared_ptr<detail::feed> running);

  /// Once this has ended, no later change is missed.
  future<void> started() const;
  /// It ends with `stop`, or else with the error that has ended the listener.
  future<void> ended() const;

  /// Just past the last event that its function has been given. Requires that it has started.
  bookmark position() const;

  /// Waits for the function if another thread is in it. It is not called again.
  void stop() const;

private:
  detail::feed& checked() const;

  std::shared_ptr<detail::feed> feed_;
};

namespace detail {

/// The part of `changes` that does not depend on the map's types.
class changes_core {
public:
  /// Throws `invalid_argument` if the map keeps no journal.
  changes_core(const map_core& whole, std::string no_key);

  void start_at(std::vector<wire::journal_mark> marks);

  listener listen(caf::scheduled_actor* self, feed::handler on_event) const;
  std::shared_ptr<feed> read_once() const;

  map_core map;
  std::string key;
  std::optional<partition_id> only;
  packed_filter predicate;

private:
  std::shared_ptr<feed> make_feed() const;

  std::vector<wire::journal_mark> marks_;
  bool is_resumed_ = false;
};

} // namespace detail

/// Which of a map's events are wanted: by default, all from when the reading begins. Each committed
/// change comes once, and those of one key come in order.
template <class K, class V>
class [[nodiscard]] changes {
public:
  /// Use `map::changes`.
  explicit changes(const detail::map_core& map)
      : core_(map, detail::to_bytes(std::optional<K>{})) {}

  changes of(const K& key) const {
    auto narrowed = *this;
    narrowed.core_.key = detail::packed("key", std::optional<K>{key});
    narrowed.core_.only = detail::key_hash::of(key).partition(core_.map.partitions());
    return narrowed;
  }

  /// Those for whose old or new value `predicate(key, value)` holds. It runs where the entry lies.
  template <class F>
  changes where(const F& predicate) const {
    auto narrowed = *this;
    narrowed.core_.predicate = detail::packed_filter::of<K, V>(predicate);
    return narrowed;
  }

  changes from(const bookmark& place) const {
    auto moved = *this;
    moved.core_.start_at(place.marks);
    return moved;
  }
  /// From the map's first event, so that a gap tells of those that are gone.
  changes from_start() const {
    return from({std::vector<wire::journal_mark>(core_.map.partitions())});
  }

  /// Runs `on_event(const event<K, V>&)` on a grid thread. If this thread may block, it returns
  /// once the listener has started, or throws.
  template <class F>
  listener listen(F on_event) const {
    return core_.listen(nullptr, typed(std::move(on_event)));
  }

  /// Runs it inside the actor `self`, which the listener keeps alive. Call it from there.
  template <class F>
  listener listen(caf::scheduled_actor* self, F on_event) const {
    return core_.listen(self, typed(std::move(on_event)));
  }

  /// A bounded part of what each partition has now, and empty only if that is nothing. It waits for
  /// no event.
  event_page<K, V> read() const {
    core_.map.check(detail::manner::blocking);
    return read_async().get();
  }
  future<event_page<K, V>> read_async() const {
    const auto source = core_.read_once();
    return future{source->started}.then([source] {
      event_page<K, V> page;
      page.events.reserve(source->undelivered());
      source->deliver(
          [&](const detail::feed::sighting& seen) { fill(page.events.emplace_back(), seen); });
      page.next = {source->marks()};
      return page;
    });
  }

private:
  static void fill(event<K, V>& fresh, const detail::feed::sighting& seen) {
    fresh.partition = seen.partition;
    fresh.kind = seen.gap;
    fresh.lost = seen.lost;
    if (!seen.bytes.empty())
      detail::read_event(seen.bytes, fresh);
  }

  template <class F>
  static detail::feed::handler typed(F on_event) {
    static_assert(std::is_invocable_v<F&, event<K, V>>,
                  "partita: a listener takes `const partita::event<K, V>&`, with the K and V of "
                  "its map");
    return [f = std::make_shared<F>(std::move(on_event))](const detail::feed::sighting& seen) {
      event<K, V> made;
      fill(made, seen);
      (*f)(std::move(made));
    };
  }

  detail::changes_core core_;
};

} // namespace partita
