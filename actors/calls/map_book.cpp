#include "partita/actors/calls/map_book.hpp"

#include "partita/actors/futures/this_thread.hpp"
#include "partita/cluster/store/store_set.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

std::string describe(const map_definition& map) {
  return fmt::format("map<{}> {} with {}", map.types, in_quotes(map.name),
                     detail::describe(map.options));
}

} // namespace

void map_book::release(const auto& is_due, const std::optional<error>& failure) {
  const on_duty under_lock{duty::partition}; // no processor may run here
  std::erase_if(pending_, [&](const pending& waiting) {
    return is_due(waiting) && (waiting.proceed(failure), true);
  });
}

std::shared_ptr<map_state> map_book::open(const map_definition& wanted, std::deque<route>& routes) {
  std::unique_lock lock{mutex_};
  for (auto [at, end] = current_.equal_range(wanted.name); at != end; ++at)
    if (at->second->definition == wanted)
      return at->second;
  if (auto refusal = refusal_of(wanted))
    throw error{*refusal};

  auto state = std::make_shared<map_state>(wanted, cluster_, routes, meter_);
  current_.emplace(state->definition.name, state);
  if (const auto* agreed = known_->find_map(wanted.name)) {
    state->id = agreed->first;
    state->is_open = true;
  } else {
    lock.unlock();
    ask_([&](wire::petition& wishes) { wishes.maps.push_back(wanted); });
  }
  return state;
}

void map_book::when_open(map_state& map, instant deadline, waiter proceed) {
  std::unique_lock lock{mutex_};
  auto refusal = closed_ ? closed_ : map.end;
  if (!refusal && !map.is_open) {
    pending_.push_back({&map, deadline, std::move(proceed)});
    return;
  }
  lock.unlock();
  proceed(std::move(refusal));
}

void map_book::destroy(map_state& map, instant deadline, waiter proceed) {
  std::unique_lock lock{mutex_};
  if (closed_ || !map.is_open) {
    const auto refusal = closed_;
    lock.unlock();
    return proceed(refusal);
  }
  pending_.push_back({&map, deadline, std::move(proceed)});
  lock.unlock();
  ask_([&](wire::petition& wishes) { wishes.to_destroy.insert(map.id); });
}

void map_book::follow(map_version map) {
  const std::scoped_lock lock{mutex_};
  const auto before = std::exchange(known_, std::move(map));
  if (!before || before->maps_changed != known_->maps_changed)
    std::erase_if(current_, [&](const auto& each) { return !stays_current(*each.second); });
}

bool map_book::stays_current(map_state& map) {
  const auto is_its = [&](const pending& waiting) { return waiting.map == &map; };
  if (map.is_open) {
    if (known_->maps.contains(map.id))
      return true;
    map.is_open = false;
    map.end = no_such_map();
    release(is_its, std::nullopt);
    return false;
  }
  map.end = refusal_of(map.definition);
  const auto* agreed = known_->find_map(map.definition.name);
  if (!map.end && agreed == nullptr)
    return true;
  if (!map.end)
    map.id = agreed->first;
  release(is_its, map.end);
  map.is_open = !map.end;
  return !map.end;
}

bool map_book::tick(instant now) {
  const std::scoped_lock lock{mutex_};
  if (pending_.empty())
    return false;
  release([&](const pending& waiting) { return waiting.deadline <= now; },
          error{errc::timeout, "the cluster did not agree to the map before the deadline; see "
                               "whether this node reaches a majority"});
  return true;
}

void map_book::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& waiting : pending_)
    found.push_back("map " + in_quotes(waiting.map->definition.name) + ": the cluster's agreement");
}

void map_book::close(const error& why) {
  const std::scoped_lock lock{mutex_};
  closed_ = why;
  release([](const pending&) { return true; }, why);
}

std::optional<error> map_book::refusal_of(const map_definition& wanted) const {
  const auto* held = known_->find_map(wanted.name);
  if (held == nullptr && known_->maps.size() >= limits::maps)
    return error{errc::overloaded, fmt::format("cannot open {}: the cluster has {} maps",
                                               describe(wanted), limits::maps)};
  if (held == nullptr || held->second == wanted)
    return std::nullopt;
  return error{errc::map_conflict,
               fmt::format("cannot open {}, because there is {}; use the same types and options "
                           "everywhere, or another name",
                           describe(wanted), describe(held->second))};
}

} // namespace partita::detail
