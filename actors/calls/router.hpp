#pragma once

#include "partita/actors/calls/grid_executor.hpp"
#include "partita/actors/calls/map_book.hpp"
#include "partita/actors/calls/map_core.hpp"
#include "partita/actors/calls/route.hpp"
#include "partita/actors/events/feed_book.hpp"

#include <shared_mutex>

namespace partita::detail {

/// Takes a node's calls to their chains and their answers back. Any thread may call.
class router {
public:
  /// `partitions` and `executors` are filled before the first call, and outlive the router.
  router(route_context context, map_book::asker ask, const std::vector<caf::actor>& partitions,
         const std::vector<std::shared_ptr<grid_executor>>& executors);

  /// Waits for the cluster's agreement if this thread may block. Otherwise the calls wait for it.
  std::shared_ptr<map_state> open(std::string_view name, const store_type& type,
                                  const map_options& options, std::chrono::nanoseconds timeout);
  /// The same for a map whose types this program may lack.
  std::shared_ptr<map_state> open(const map_definition& definition,
                                  std::chrono::nanoseconds timeout);

  /// Whatever goes wrong finishes the call.
  void submit(call_ptr what, std::chrono::nanoseconds timeout, manner how) noexcept;

  /// Submits all parts of a bulk call, or throws with none submitted.
  void submit_all(std::span<const call_ptr> parts, const registration* predicate,
                  std::chrono::nanoseconds timeout, manner how);

  /// Where the continuations of calls to `partition` run. Those of one key keep their order.
  std::shared_ptr<executor> executor_for(partition_id partition) const;

  void on(const wire::reply& reply);
  void follow(const map_version& map, const map_change& change);
  void on_link_up(member_id peer);
  void on_tick();

  /// Ends every call, now and from now on.
  void close();

  void list_unfinished(std::vector<std::string>& found);

  member_id self() const noexcept { return context_.self; }
  timekeeper& time() const noexcept { return context_.time; }
  spdlog::logger& log() const noexcept { return context_.log; }
  map_book& maps() noexcept { return maps_; }
  feed_book& feeds() noexcept { return feeds_; }

  /// Throws `closed`.
  void check_open() const;

private:
  using route_set = std::deque<route>;

  route_set& routes_for(family kin);
  /// The sets never go, so they can be used without the lock.
  std::vector<route_set*> all_routes();
  void check_known(member_id who, const registration& type) const;
  void flush() const noexcept;
  bool try_at_once(call& what, manner how) const;
  void dispatch_part(const call_ptr& part, instant deadline, manner how);
  void dispatch(call_ptr what, instant deadline);

  const route_context context_;
  const std::vector<caf::actor>& partitions_;
  const std::vector<std::shared_ptr<grid_executor>>& executors_;
  map_book maps_;
  feed_book feeds_;
  std::atomic<bool> is_closed_{false};

  std::shared_mutex mutex_;
  std::map<family, route_set> routes_;
};

} // namespace partita::detail
