#include "partita/actors/calls/map_book.hpp"

#include "partita/actors/futures/this_thread.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

std::string describe(const map_definition& map) {
  const auto backups = map.family.backups;
  return fmt::format("map<{}> {} with {} backup{}{}{}", map.types, in_quotes(map.name), backups,
                     backups == 1 ? "" : "s",
                     map.min_copies > 1 ? fmt::format(" and min_copies {}", map.min_copies) : "",
                     map.family.is_cache != 0 ? " as a cache" : "");
}

} // namespace

void map_book::release(const auto& is_due, const std::optional<error>& failure) {
  const on_duty under_lock{duty::partition}; // no processor may run here
  std::erase_if(pending_, [&](const pending& waiting) {
    return is_due(waiting) && (waiting.proceed(failure), true);
  });
}

map_state& map_book::open(const map_definition& wanted, std::deque<route>& routes) {
  const auto id = id_of_map(wanted.name);
  std::unique_lock lock{mutex_};
  if (auto refusal = refusal_of(wanted))
    throw error{*refusal};
  for (auto [at, end] = maps_.equal_range(id); at != end; ++at)
    if (at->second.definition == wanted)
      return at->second;

  auto& state =
      maps_.emplace(std::piecewise_construct, std::tie(id), std::tie(wanted, id, cluster_, routes))
          ->second;
  state.is_open = known_->maps.contains(id);
  if (!state.is_open) {
    undecided_.push_back(&state);
    lock.unlock();
    ask_(wanted);
  }
  return state;
}

void map_book::when_open(map_state& map, instant deadline, waiter proceed) {
  std::unique_lock lock{mutex_};
  auto refusal = closed_ ? closed_ : refusal_of(map.definition);
  if (!refusal && !map.is_open) {
    pending_.push_back({&map, deadline, std::move(proceed)});
    return;
  }
  lock.unlock();
  proceed(std::move(refusal));
}

void map_book::follow(map_version map) {
  const std::scoped_lock lock{mutex_};
  known_ = std::move(map);
  std::erase_if(undecided_, [&](map_state* state) {
    const auto refusal = refusal_of(state->definition);
    if (!refusal && !known_->maps.contains(state->id))
      return false;
    release([&](const pending& waiting) { return waiting.map == state; }, refusal);
    state->is_open = !refusal;
    return true;
  });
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
  const auto held = known_->maps.find(id_of_map(wanted.name));
  if (held == known_->maps.end() && known_->maps.size() >= limits::maps)
    return error{errc::overloaded, fmt::format("cannot open {}: the cluster has {} maps",
                                               describe(wanted), limits::maps)};
  if (held == known_->maps.end() || held->second == wanted)
    return std::nullopt;
  return error{errc::map_conflict,
               fmt::format("cannot open {}, because there is {}; use the same types and options "
                           "everywhere, or another name",
                           describe(wanted), describe(held->second))};
}

} // namespace partita::detail
