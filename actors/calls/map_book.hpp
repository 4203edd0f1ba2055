#pragma once

#include "partita/actors/calls/map_state.hpp"

#include <list>

namespace partita::detail {

/// The maps that this node has opened, and what waits for the cluster to agree to one. Any thread
/// may call.
class map_book {
public:
  /// Told once that the map is open, or why not. It runs under the book's lock, so that waiting
  /// calls go out before later ones.
  using waiter = std::function<void(std::optional<error>)>;
  /// Asks the cluster for a map.
  using asker = std::function<void(const map_definition&)>;

  map_book(const current_map& cluster, asker ask) : cluster_(cluster), ask_(std::move(ask)) {}

  /// Asks the cluster if need be. Throws if the answer is known to be no.
  map_state& open(const map_definition& wanted, std::deque<route>& routes);

  void when_open(map_state& map, instant deadline, waiter proceed);

  /// Requires that the routes have followed it.
  void follow(map_version map);

  /// Fails what has waited too long. True if anything still waits.
  bool tick(instant now);

  void list_unfinished(std::vector<std::string>& found);

  /// Fails all that waits, now and from now on.
  void close(const error& why);

private:
  struct pending {
    map_state* map;
    instant deadline;
    waiter proceed;
  };

  /// Why the map can never be opened, if so.
  std::optional<error> refusal_of(const map_definition& wanted) const;

  /// Tells and removes the waiters for which `is_due` holds.
  void release(const auto& is_due, const std::optional<error>& failure);

  const current_map& cluster_;
  const asker ask_;
  std::mutex mutex_;
  map_version known_;
  /// One name may be asked for with several definitions, of which one holds.
  std::multimap<map_id, map_state> maps_;
  std::vector<map_state*> undecided_;
  std::list<pending> pending_;
  std::optional<error> closed_;
};

} // namespace partita::detail
