#pragma once

#include "partita/actors/calls/map_state.hpp"
#include "partita/cluster/map_directory.hpp"
#include "partita/cluster/post.hpp"

#include <list>
#include <mutex>

namespace partita::detail {

/// The maps that this node has opened, and what waits for the cluster to agree to one. Any thread
/// may call.
class map_book {
public:
  /// Told once that the map is open, or why not. It runs under the book's lock, so that waiting
  /// calls go out before later ones.
  using waiter = std::function<void(std::optional<error>)>;

  map_book(const partition_table& table, member_id coordinator, post& out)
      : table_(table), out_(out), coordinator_(coordinator) {}

  /// Asks the coordinator if need be. Throws `map_conflict` if the answer is known to be no.
  map_state& open(const wire::map_definition& wanted, std::deque<route>& routes);

  void when_open(map_state& map, instant deadline, waiter proceed);

  void on(member_id from, const wire::define_map& request);
  void on(member_id from, const wire::map_defined& decision);

  /// Asks the new coordinator what the old one has not answered.
  void on_new_coordinator(member_id coordinator);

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

  struct opened {
    std::unique_ptr<map_state> state;
    std::optional<error> refusal;
  };

  /// Tells and removes the waiters for which `is_due` holds.
  void release(const auto& is_due, const std::optional<error>& failure);

  const partition_table& table_;
  post& out_;
  std::mutex mutex_;
  member_id coordinator_;
  map_directory directory_;
  /// One name may be asked for with several definitions, of which one holds.
  std::multimap<map_id, opened> maps_;
  std::list<pending> pending_;
  std::optional<error> closed_;
};

} // namespace partita::detail
