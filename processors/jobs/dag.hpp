#pragma once

#include "partita/processors/jobs/blueprint.hpp"

#include <iosfwd>

namespace partita {

/// A handle to a vertex whose processors emit `T`.
template <class T>
class vertex {
public:
  explicit vertex(detail::blueprint::vertex_ptr plan) : plan_(std::move(plan)) {}

  const std::string& name() const noexcept { return plan_->name; }

  /// Sets the number of processors on each member that has any.
  vertex local_parallelism(std::size_t count) const {
    plan_->local_parallelism = detail::checked_parallelism(count);
    return *this;
  }

  /// The processors of `meta` run once it is decided which run counts, to publish what that has put
  /// aside and to drop the rest. They may be run again.
  template <class M>
  vertex settled_by(const M& meta) const {
    plan_->settler = detail::supplied<M>::packed(meta);
    return *this;
  }

  /// It could not emit the same again, so the job fails where it would restart.
  vertex not_replayable() const {
    plan_->is_replayable = false;
    return *this;
  }

  /// A source that need not end, which makes its job a streaming one. It can replay if its
  /// processors restore their place from a snapshot.
  vertex endless() const { return plan_->make_endless(), *this; }

private:
  friend class dag;
  friend class job;

  detail::blueprint::vertex_ptr plan_;
};

/// A handle to an edge. It starts out local, and gives each item to one processor in turn.
template <class T>
class edge {
public:
  explicit edge(std::shared_ptr<wire::edge> plan) : plan_(std::move(plan)) {}

  /// Items with the same `key(item)` go to the same processor.
  template <class Key = std::identity>
  edge partitioned(const Key& key = {}) const {
    static_cast<void>(std::type_identity<detail::key_of<Key, T>>{});
    return route(wire::routing::partitioned, detail::writer_for<T>(key));
  }
  /// Each item goes to every processor.
  edge broadcast() const { return route(wire::routing::broadcast); }
  /// A processor has consumers of its own, or shares one if there are fewer.
  edge isolated() const { return route(wire::routing::isolated); }
  /// All items go to the first processor.
  edge all_to_one() const { return route(wire::routing::all_to_one); }
  /// Each item goes to one processor on every member.
  edge fan_out() const { return route(wire::routing::fan_out).distributed(); }
  /// Each producer has a consumer that it calls itself, so items are not serialized.
  edge fused() const { return route(wire::routing::fused); }

  /// It leads to the processors on all members, and not only to those on the producer's.
  edge distributed() const { return plan_->is_distributed = true, *this; }
  /// A vertex reads its edges of one priority to their end before the next, from the lowest number.
  edge priority(int number) const { return plan_->priority = number, *this; }
  /// Its items wait in the consumer's memory, and never hold the producer up.
  edge buffered() const { return plan_->is_buffered = true, *this; }

private:
  edge route(wire::routing how, wire::parcel writer = detail::writer_for<T>()) const {
    plan_->routing = how;
    plan_->writer = std::move(writer);
    return *this;
  }

  std::shared_ptr<wire::edge> plan_;
};

/// The graph of a job. One graph can be submitted many times. It is not thread-safe.
class dag {
public:
  dag() = default;
  explicit dag(detail::blueprint plan) : plan_(std::move(plan)) {}

  /// Adds a vertex, and serializes its meta-supplier. Throws `invalid_argument` if the name is
  /// taken.
  template <class M>
  auto vertex(std::string name, const M& meta) {
    if constexpr (requires { typename detail::supplied<M>::output; }) {
      using item = detail::supplied<M>::output;
      auto plan = detail::vertex_plan::of(std::move(name), meta);
      if constexpr (!std::is_void_v<item>)
        plan.collector = detail::writer_for<item>();
      return partita::vertex<item>{plan_.add(std::move(plan))};
    }
  }

  /// Adds an edge to one of a vertex's inputs. Throws `invalid_argument` if that takes another
  /// type.
  template <class T, class U>
  partita::edge<T> edge(const partita::vertex<T>& from, const partita::vertex<U>& to,
                        std::uint32_t input = 0) {
    wire::edge how{.input = input};
    if constexpr (!std::is_void_v<T>)
      how.writer = detail::writer_for<T>();
    return partita::edge<T>{plan_.connect(*from.plan_, *to.plan_, std::move(how))};
  }

  /// Throws the `invalid_argument` that the job would be refused with.
  void check() const { static_cast<void>(plan_.checked_graph()); }

  /// The graph in Graphviz's DOT language, which is also what `<<` prints.
  std::string to_graphviz() const;
  friend std::ostream& operator<<(std::ostream& out, const dag& graph);

  const detail::blueprint& plan() const noexcept { return plan_; }

private:
  detail::blueprint plan_;
};

} // namespace partita
