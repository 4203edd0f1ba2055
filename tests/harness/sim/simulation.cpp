#include "partita/harness/sim/simulation.hpp"

#include "partita/cluster/placement.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

partition_table table_for(const harness::options& settings) {
  chance ids{settings.seed, "ids"};
  std::vector<member> members;
  while (members.size() < settings.members)
    members.push_back({member_id{ids.roll()}, members.size(), {}});
  return place_partitions(std::move(members), settings.settings.partitions);
}

/// The first few different lines, each with how often it comes.
std::string summarize(const std::vector<std::string>& lines) {
  constexpr std::size_t most = 12;
  std::vector<std::pair<std::string_view, std::size_t>> counted;
  std::size_t more = 0;
  for (const std::string_view line : lines) {
    if (const auto known = std::ranges::find(counted, line, [](auto& c) { return c.first; });
        known != counted.end())
      ++known->second;
    else if (counted.size() < most)
      counted.emplace_back(line, 1);
    else
      ++more;
  }
  std::string text;
  for (const auto& [line, count] : counted)
    text += fmt::format("\n  {}{}", line, count > 1 ? fmt::format(" ({} times)", count) : "");
  return more != 0 ? fmt::format("{}\n  and {} more", text, more) : text;
}

} // namespace

simulation::simulation(harness::options given)
    : settings(std::move(given)),
      time(std::make_shared<timeline>(settings.trace_events)),
      runs(std::make_shared<driver>([this](const condition& is_reached, duration deadline) {
        run_until(is_reached, deadline);
      })),
      table(table_for(settings)),
      links(*time, table, members, settings.seed),
      choices(settings.seed, "scenario") {
  try {
    while (members.size() < settings.members)
      members.emplace_back(machine::setup{settings, table, members.size(), time, runs,
                                          links.links_of(members.size())});
  } catch (...) {
    tear_down();
    throw;
  }
}

simulation::~simulation() {
  tear_down();
}

void simulation::run_until(const condition& is_reached, duration deadline) {
  const auto end_of_patience = time->now + std::min(settings.patience, never - time->now);
  while (!is_reached()) {
    if (run_next(std::min(deadline, end_of_patience)))
      continue;
    if (deadline <= end_of_patience && deadline != never)
      return move_to(deadline);
    const bool is_still = time->due.empty() && std::ranges::all_of(members, [](machine& each) {
                            return each.next_due() == never;
                          });
    const auto text = describe_wait(
        is_still ? "nothing is left that could happen"
                 : fmt::format("it has lasted {} of virtual time, which is all the patience",
                               harness::to_string(settings.patience)));
    if (deadline != never)
      throw error{errc::overloaded, text};
    throw harness::stuck{text};
  }
}

bool simulation::is_busy() const {
  return links.is_moving() || std::ranges::any_of(members, &machine::has_work);
}

void simulation::settle() {
  // A call that was turned away is sent again at its member's next tick.
  auto steps_at_rest = time->steps;
  auto at_rest_since = time->now;
  run_until([&] {
    if (is_busy() || std::exchange(steps_at_rest, time->steps) != time->steps)
      at_rest_since = time->now;
    return !is_busy() && std::ranges::none_of(members, [&](const machine& each) {
      return !each.is_frozen() &&
             each.clock().tick_due() <= at_rest_since + timekeeper::tick_period;
    });
  });
}

void simulation::advance(duration span) {
  const auto end = time->now + span;
  while (run_next(end)) {
  }
  move_to(end);
}

void simulation::kill(std::size_t member) {
  members[member].kill();
  links.on_change(member);
}

bool simulation::run_next(duration limit) {
  if (!triggers.empty() && triggers.begin()->first <= time->steps) {
    triggers.extract(triggers.begin()).mapped()();
    return true;
  }
  auto when = time->due.empty() ? never : time->due.begin()->first;
  machine* first = nullptr;
  for (auto& each : members) {
    if (const auto due = each.next_due(); due < when) {
      when = due;
      first = &each;
    }
  }
  if (when == never || when > limit)
    return false;
  move_to(when);
  if (first != nullptr)
    first->act();
  else
    time->due.extract(time->due.begin()).mapped()();
  return true;
}

void simulation::move_to(duration when) {
  time->now = std::max(time->now, when);
  for (auto& each : members)
    each.update_clock();
}

std::string simulation::describe_wait(std::string_view why) {
  std::vector<std::string> unfinished;
  auto obstacles = links.obstacles();
  for (std::size_t index = 0; index < members.size(); ++index) {
    for (const auto& what : members[index].member().unfinished())
      unfinished.push_back(fmt::format("member {} waits for {}", index, what));
    if (members[index].is_frozen())
      obstacles.insert(obstacles.begin(),
                       fmt::format("member {} is frozen, and its deadlines with it", index));
  }
  time->record(fmt::format("a wait is stuck: {}", why));
  return fmt::format("the wait cannot end: {}\nUnfinished:{}\nIn the way:{}", why,
                     unfinished.empty() ? " no call and no job" : summarize(unfinished),
                     obstacles.empty() ? " no fault" : summarize(obstacles));
}

void simulation::tear_down() noexcept {
  const on_duty free_to_wait{duty::none};
  const bool was_abandoning = std::exchange(is_abandoning, true);
  settings.patience = never;
  triggers.clear();
  for (auto& each : members)
    each.kill();
  std::exchange(time->due, {}).clear();
  // No actor may be left to wake one in a system that has ended.
  while (run_next(never)) {
  }
  for (auto& each : members)
    each.member().stop();
  runs->retire();
  members.clear();
  is_abandoning = was_abandoning;
}

} // namespace partita::detail
