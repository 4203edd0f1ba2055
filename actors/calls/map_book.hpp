#pragma once

#include "partita/actors/calls/map_state.hpp"

#include "partita/messages/wire/members.hpp"

#include <list>

namespace partita::detail {

/// The maps that this node has opened, and what waits for the cluster to agree to one. Any thread
/// may call.
class map_book {
public:
  /// Told once that the map is open, or why not. It runs under the book's lock, so that waiting
  /// calls go out before later ones.
  using waiter = std::function<void(std::optional<error>)>;
  /// Lets a function add to what this node asks of the cluster.
  using asker = std::function<void(const std::function<void(wire::petition&)>&)>;

  map_book(const current_map& cluster, call_meter& meter, asker ask)
      : cluster_(cluster), meter_(meter), ask_(std::move(ask)) {}

  /// Asks the cluster if need be. Throws if the answer is known to be no.
  std::shared_ptr<map_state> open(const map_definition& wanted, std::deque<route>& routes);

  void when_open(map_state& map, instant deadline, waiter proceed);

  /// Requires that it has been open. Tells `proceed` once the cluster has it no more.
  void destroy(map_state& map, instant deadline, waiter proceed);

  /// Requires that the routes have followed it.
  void follow(map_version map);

  /// Fails what has waited too long. True if anything still waits.
  bool tick(instant now);

  void list_unfinished(std::vector<std::string>& found);

  /// Fails all that waits, now and from now on.
  void close(const error& why);

private:
  /// It waits for its map to be opened, or if that is open, destroyed.
  struct pending {
    map_state* map;
    instant deadline;
    waiter proceed;
  };

  /// Why the map can never be opened, if so.
  std::optional<error> refusal_of(const map_definition& wanted) const;

  /// Brings a map up to date. False if it has ended.
  bool stays_current(map_state& map);

  /// Tells and removes the waiters for which `is_due` holds.
  void release(const auto& is_due, const std::optional<error>& failure);

  const current_map& cluster_;
  call_meter& meter_;
  const asker ask_;
  std::mutex mutex_;
  map_version known_;
  /// Those that have not ended. One name may be asked for with several definitions.
  std::multimap<std::string_view, std::shared_ptr<map_state>> current_;
  std::list<pending> pending_;
  std::optional<error> closed_;
};

} // namespace partita::detail
