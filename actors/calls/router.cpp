#include "partita/actors/calls/router.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita::detail {
namespace {

error node_closed() {
  return {errc::closed, "the node has stopped"};
}

/// Actors move between threads, so all of them count as one caller. That only makes more calls
/// wait for a bulk call than have to.
caller_id this_caller() noexcept {
  return caller_id{may_block() ? reinterpret_cast<std::uintptr_t>(&current_duty) : 1};
}

map_definition define(std::string_view name, const store_type& type, const map_options& options,
                      const catalog& types) {
  check_name("map", name);
  try {
    if (options.store) {
      const auto& backing = types.at<detail::backing>(options.store.type);
      if (*backing.parts()[1].info != *type.parts()[0].info ||
          *backing.parts()[2].info != *type.parts()[1].info)
        throw error{errc::invalid_argument, backing.label() + " is for a map of other types"};
    }
    return {std::string{name}, type.id(),
            fmt::format("{}, {}", display_name(type.parts()[0]), display_name(type.parts()[1])),
            checked(options)};
  } catch (const error& refusal) {
    throw refusal.within("map " + in_quotes(name));
  }
}

} // namespace

router::router(route_context context, map_book::asker ask,
               const std::vector<caf::actor>& partitions,
               const std::vector<std::shared_ptr<grid_executor>>& executors)
    : context_(context),
      partitions_(partitions),
      executors_(executors),
      maps_(context.cluster, context.meter, std::move(ask)) {}

std::shared_ptr<map_state> router::open(std::string_view name, const store_type& type,
                                        const map_options& options,
                                        std::chrono::nanoseconds timeout) {
  check_open();
  const auto definition = define(name, type, options, context_.types);
  for (const auto& who : context_.cluster.get()->members()) {
    if (options.store)
      check_known(who.id, *context_.types.find(options.store.type));
    if (who.id != context_.self && !context_.links->knows(who.id, type.id()))
      throw error{errc::unknown_type,
                  fmt::format("map {}: the program of {} lacks map<{}>; open such a map there, or "
                              "register it with PARTITA_REGISTER_MAP",
                              in_quotes(name), to_string(who), definition.types)};
  }
  return open(definition, timeout);
}

std::shared_ptr<map_state> router::open(const map_definition& definition,
                                        std::chrono::nanoseconds timeout) {
  auto map = maps_.open(definition, routes_for(definition.family()));
  if (!map->is_open && may_block()) {
    const auto agreed = std::make_shared<promised<void>>();
    agreed->home = executor_for(0);
    maps_.when_open(*map, context_.time.now() + timeout, [agreed](std::optional<error> failure) {
      agreed->complete(std::move(failure));
    });
    context_.time.request_tick();
    agreed->take();
  }
  return map;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the caller's handle keeps the map for `dispatch`
void router::submit(call_ptr what, std::chrono::nanoseconds timeout, manner how) noexcept {
  auto& way = what->map->routes[what->chain.partition];
  const bool is_local = way.is_local();
  instant deadline;
  try {
    check_open();
    what->measure();
    if (what->live() != nullptr && try_at_once(*what, how))
      return;
    if (const auto* live = is_local ? nullptr : what->live())
      live->save(what->body);
    deadline = context_.time.now() + timeout;
    if (!what->is_self_bounded)
      context_.in_flight.wait_for_room(context_.time, deadline);
  } catch (...) {
    return conclude(*what, current_error(errc::serialization_failed));
  }
  const corked gathering{context_.links};
  dispatch(std::move(what), deadline);
  if (is_local || context_.links == nullptr)
    return;
  if (how == manner::blocking)
    context_.links->hurry(context_.in_flight.unanswered());
  else
    context_.links->gather(context_.in_flight.unanswered());
}

void router::submit_all(std::span<const call_ptr> parts, const registration* predicate,
                        std::chrono::nanoseconds timeout, manner how) {
  check_open();
  const auto deadline = context_.time.now() + timeout;
  // Other members get theirs first, and work on them while this thread runs its own.
  std::vector<std::pair<member_id, const call_ptr*>> order;
  order.reserve(parts.size());
  member_list checked;
  for (const auto& part : parts) {
    try {
      auto& way = part->map->routes[part->chain.partition];
      const auto primary =
          way.is_local() ? context_.self : way.check_open().value_or(context_.self);
      if (!std::ranges::contains(checked, primary)) {
        if (part->processor != nullptr)
          check_known(primary, *part->processor);
        if (predicate != nullptr)
          check_known(primary, *predicate);
        checked.push_back(primary);
      }
      order.emplace_back(primary, &part);
      if (part == parts.front() && !part->is_self_bounded)
        context_.in_flight.wait_for_room(context_.time, deadline);
    } catch (const error& failure) {
      throw describe(*part, failure);
    }
  }
  const corked gathering{context_.links};
  std::ranges::partition(checked, [&](member_id who) { return who != context_.self; });
  for (const auto who : checked) {
    for (const auto& [primary, part] : order)
      if (primary == who)
        dispatch_part(*part, deadline, how);
    flush();
  }
}

void router::dispatch_part(const call_ptr& part, instant deadline, manner how) {
  part->holds_turn = how == manner::asynchronous && part->processor != nullptr;
  part->work.body = {part->body.view()};
  if (!try_at_once(*part, manner::asynchronous)) // the other parts are not to wait
    dispatch(part, deadline);
}

bool router::try_at_once(call& what, manner how) const {
  auto& way = what.map->routes[what.chain.partition];
  if (!way.is_local() || !what.map->is_open.load(std::memory_order_acquire) ||
      !context_.in_flight.has_room())
    return false;
  what.work.map = what.map->id.load(std::memory_order_relaxed);
  return way.try_at_once(what, how);
}

void router::dispatch(call_ptr what, instant deadline) {
  what->deadline = deadline;
  what->caller = this_caller();
  what->work.body = {what->body.view()};
  context_.in_flight.enter(what->bytes);
  auto& map = *what->map;
  what->kept_map = map.shared_from_this();
  auto& way = map.routes[what->chain.partition];
  if (map.is_open.load(std::memory_order_acquire)) {
    what->work.map = map.id.load(std::memory_order_relaxed);
    return way.submit(std::move(what));
  }
  maps_.when_open(map, deadline,
                  [this, &way, what = std::move(what)](std::optional<error> failure) {
                    what->work.map = what->map->id;
                    if (!failure)
                      return way.submit(what);
                    context_.in_flight.leave(what->bytes);
                    conclude(*what, std::move(failure));
                  });
  context_.time.request_tick();
}

std::shared_ptr<executor> router::executor_for(partition_id partition) const {
  return executors_[partition % executors_.size()];
}

void router::on(const wire::reply& reply) {
  std::shared_lock lock{mutex_};
  auto& way = routes_.at(reply.chain.family).at(reply.chain.partition);
  lock.unlock();
  way.on_reply(reply);
}

void router::follow(const map_version& map, const map_change& change) {
  for (auto* routes : all_routes())
    for (auto& way : *routes)
      if (change.concerns(way.id()))
        way.follow(*map);
  maps_.follow(map);
  feeds_.follow(change);
}

void router::on_link_up(member_id peer) {
  for (auto* routes : all_routes())
    for (auto& way : *routes)
      way.on_link_up(peer);
  feeds_.on_link_up();
}

void router::on_tick() {
  const auto now = context_.time.now();
  const corked gathering{context_.links};
  bool is_busy = maps_.tick(now);
  feeds_.tick();
  for (auto* routes : all_routes())
    for (auto& way : *routes)
      is_busy |= way.tick(now);
  flush();
  if (is_busy)
    context_.time.request_tick();
}

void router::close() {
  is_closed_ = true;
  maps_.close(node_closed());
  feeds_.close(node_closed());
  for (auto* routes : all_routes())
    for (auto& way : *routes)
      way.close(node_closed());
}

void router::list_unfinished(std::vector<std::string>& found) {
  maps_.list_unfinished(found);
  for (auto* routes : all_routes())
    for (auto& way : *routes)
      way.list_unfinished(found);
}

void router::check_open() const {
  if (is_closed_.load(std::memory_order_relaxed))
    throw node_closed();
}

router::route_set& router::routes_for(family kin) {
  const std::scoped_lock lock{mutex_};
  check_open();
  auto& routes = routes_[kin];
  const auto map = context_.cluster.get();
  for (auto partition = static_cast<partition_id>(routes.size()); partition < partitions_.size();
       ++partition)
    routes
        .emplace_back(context_, chain_id{partition, kin},
                      actor_behind<partition_actor>(partitions_[partition]))
        .follow(*map);
  return routes;
}

std::vector<router::route_set*> router::all_routes() {
  const std::shared_lock lock{mutex_};
  std::vector<route_set*> all;
  all.reserve(routes_.size());
  for (auto& routes : routes_)
    all.push_back(&routes.second);
  return all;
}

void router::flush() const noexcept {
  if (context_.links != nullptr)
    context_.links->flush();
}

void router::check_known(member_id who, const registration& type) const {
  if (who != context_.self && !context_.links->knows(who, type.id()))
    throw error{errc::unknown_type, "the member's program lacks the " + type.label()};
}

} // namespace partita::detail
