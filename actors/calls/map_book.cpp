#include "partita/actors/calls/map_book.hpp"

#include "partita/actors/futures/this_thread.hpp"

#include <ranges>

namespace partita::detail {
namespace {

auto named(auto& maps, map_id id) {
  const auto [first, last] = maps.equal_range(id);
  return std::ranges::subrange{first, last} | std::views::values;
}

} // namespace

void map_book::release(const auto& is_due, const std::optional<error>& failure) {
  const on_duty under_lock{duty::partition}; // no processor may run here
  std::erase_if(pending_, [&](const pending& waiting) {
    return is_due(waiting) && (waiting.proceed(failure), true);
  });
}

map_state& map_book::open(const wire::map_definition& wanted, std::deque<route>& routes) {
  const auto id = id_of_map(wanted.name);
  std::unique_lock lock{mutex_};
  const auto* held = directory_.find(wanted.name);
  if (auto conflict = held != nullptr ? conflict_between(*held, wanted) : std::nullopt)
    throw error{*conflict};
  for (auto& known : named(maps_, id))
    if (!conflict_between(known.state->definition, wanted))
      return *known.state;

  auto& state =
      *maps_.emplace(id, opened{std::make_unique<map_state>(wanted, id, table_, routes), {}})
           ->second.state;
  state.is_open = held != nullptr;
  if (held == nullptr) {
    const auto coordinator = coordinator_;
    lock.unlock();
    out_.send(coordinator, wire::define_map{wanted});
  }
  return state;
}

void map_book::when_open(map_state& map, instant deadline, waiter proceed) {
  std::unique_lock lock{mutex_};
  auto refusal = closed_;
  for (const auto& known : named(maps_, map.id))
    if (known.state.get() == &map && known.refusal)
      refusal = known.refusal;
  if (!refusal && !map.is_open) {
    pending_.push_back({&map, deadline, std::move(proceed)});
    return;
  }
  lock.unlock();
  proceed(std::move(refusal));
}

void map_book::on(member_id /*from*/, const wire::define_map& request) {
  std::unique_lock lock{mutex_};
  const wire::message decision = directory_.decide(request.definition);
  lock.unlock();
  for (const auto& who : table_.members())
    out_.send(who.id, decision);
}

void map_book::on(member_id /*from*/, const wire::map_defined& decision) {
  const std::scoped_lock lock{mutex_};
  directory_.learn(decision);
  for (auto& [state, refusal] : named(maps_, id_of_map(decision.definition.name))) {
    if (state->is_open || refusal)
      continue;
    refusal = decision.failure ? decision.failure
                               : conflict_between(decision.definition, state->definition);
    release([map = state.get()](const pending& waiting) { return waiting.map == map; }, refusal);
    state->is_open = !refusal;
  }
}

void map_book::on_new_coordinator(member_id coordinator) {
  std::vector<wire::define_map> unanswered;
  {
    const std::scoped_lock lock{mutex_};
    coordinator_ = coordinator;
    for (const auto& [state, refusal] : maps_ | std::views::values)
      if (!state->is_open && !refusal)
        unanswered.push_back({state->definition});
  }
  for (const auto& request : unanswered)
    out_.send(coordinator, request);
}

bool map_book::tick(instant now) {
  const std::scoped_lock lock{mutex_};
  if (pending_.empty())
    return false;
  release([&](const pending& waiting) { return waiting.deadline <= now; },
          error{errc::timeout, "the coordinator, " + to_string(*table_.find(coordinator_)) +
                                   ", did not open the map before the deadline"});
  return true;
}

void map_book::list_unfinished(std::vector<std::string>& found) {
  const std::scoped_lock lock{mutex_};
  for (const auto& waiting : pending_)
    found.push_back("map " + in_quotes(waiting.map->definition.name) + ": its opening by " +
                    to_string(*table_.find(coordinator_)));
}

void map_book::close(const error& why) {
  const std::scoped_lock lock{mutex_};
  closed_ = why;
  release([](const pending&) { return true; }, why);
}

} // namespace partita::detail
