#include "partita/harness/sim/simulation.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

std::string address_of(std::size_t number) {
  return fmt::format("node-{:03}", number);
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
      links(*time, settings.seed),
      choices(settings.seed, "scenario") {
  try {
    while (size < settings.members)
      start(size++, settings.settings);
    for (auto& each : nodes)
      each.second.join();
    settle();
    time->begin();
  } catch (...) {
    tear_down();
    throw;
  }
}

simulation::~simulation() {
  tear_down();
}

machine& simulation::start(std::size_t number, config own) {
  if (settings.customize && number != harness::the_client)
    settings.customize(number, own);
  if (own.partitions != settings.settings.partitions)
    throw error{errc::invalid_argument, "every node must have the same number of partitions"};
  const bool is_client = own.role == role::client;
  own.name = is_client ? "the client" : fmt::format("member {}", number);
  own.listen = is_client ? "" : address_of(number);
  own.join_only = number >= settings.members;
  own.seeds.clear();
  for (std::size_t other = 0; other < std::max(size, settings.members); ++other)
    if (!own.join_only || other != number)
      own.seeds.push_back(address_of(other));
  static_cast<void>(checked(own));
  return nodes
      .try_emplace(number, machine::setup{settings, std::move(own), number, time, runs, links})
      .first->second;
}

void simulation::start_leaving(std::size_t number) {
  nodes.at(number).member().start_leaving();
  stop_once_left(number, time->now + nodes.at(number).leave_timeout());
}

void simulation::stop_once_left(std::size_t number, duration deadline) {
  auto& node = nodes.at(number);
  if (!node.is_alive())
    return;
  if (!node.is_frozen() && (node.member().may_stop() || time->now >= deadline)) {
    time->record(node.member().has_left() ? "stops" : "cannot hand over, and is killed", number);
    return node.stop();
  }
  time->due.emplace(time->now + timekeeper::tick_period,
                    [=, this] { stop_once_left(number, deadline); });
}

void simulation::run_until(const condition& is_reached, duration deadline) {
  const auto end_of_patience = time->now + std::min(settings.patience, never - time->now);
  while (!is_reached()) {
    if (run_next(std::min(deadline, end_of_patience)))
      continue;
    if (deadline <= end_of_patience && deadline != never)
      return move_to(deadline);
    throw harness::stuck{describe_wait()};
  }
}

bool simulation::is_busy() const {
  return links.is_moving() ||
         std::ranges::any_of(nodes, [](const auto& each) { return each.second.has_work(); });
}

void simulation::settle() {
  // Long enough for an election, and too short for silence to count.
  constexpr std::chrono::milliseconds time_to_agree{400};
  const auto version = [this] { return latest_map()->version; };
  auto known = version();
  auto last_change = time->now;
  auto steps = time->steps;
  auto last_step = time->now;
  run_until([&] {
    if (is_busy())
      return false;
    if (std::exchange(steps, time->steps) != time->steps)
      last_step = time->now;
    if (std::exchange(known, version()) != version())
      last_change = time->now;
    if (time->now - last_change > time_to_agree)
      return true;
    if (time->due.empty()) // not even a heartbeat
      time->due.emplace(time->now + time_to_agree, [] {});
    // A call that was turned away is sent again at its node's next tick.
    return std::ranges::none_of(nodes,
                                [&](const auto& each) {
                                  return !each.second.is_frozen() &&
                                         each.second.clock().tick_due() <=
                                             last_step + timekeeper::tick_period;
                                }) &&
           is_stable();
  });
}

bool simulation::is_stable() const {
  const auto map = latest_map();
  for (const auto& [number, node] : nodes) {
    const auto* listed = map->find(node.member().own_member().id);
    const bool is_listed = listed != nullptr && listed->is_present();
    if (node.is_alive() != is_listed || (is_listed && listed->presence != presence::active))
      return false;
    if (node.is_alive() && !node.is_frozen() &&
        (node.member().map() == nullptr || node.member().map()->version != map->version))
      return false;
  }
  return !map->has_moves();
}

map_version simulation::latest_map() const {
  map_version latest;
  for (const auto& each : nodes)
    if (auto map = each.second.member().map(); map && (!latest || map->version > latest->version))
      latest = std::move(map);
  return latest;
}

const machine* simulation::find(member_id who) const {
  const auto found = std::ranges::find(
      nodes, who, [](const auto& each) { return each.second.member().own_member().id; });
  return found == nodes.end() ? nullptr : &found->second;
}

void simulation::advance(duration span) {
  const auto end = time->now + span;
  while (run_next(end)) {
  }
  move_to(end);
}

void simulation::kill(std::size_t number) {
  links.cut(number, std::nullopt);
  nodes.at(number).stop();
}

bool simulation::run_next(duration limit) {
  if (untold && !is_abandoning)
    throw harness::unmet_expectation{std::exchange(untold, std::nullopt).value_or("")};
  if (!triggers.empty() && window.is_open() && triggers.begin()->first <= window.moments()) {
    triggers.extract(triggers.begin()).mapped()();
    return true;
  }
  auto when = time->due.empty() ? never : time->due.begin()->first;
  machine* first = nullptr;
  for (auto& [number, each] : nodes) {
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
  for (auto& each : nodes)
    each.second.update_clock();
}

std::string simulation::describe_wait() {
  std::vector<std::string> unfinished;
  auto obstacles = links.obstacles();
  for (const auto& [number, node] : nodes) {
    const auto name = to_string(node.member().own_member());
    if (node.is_alive() && !node.member().map())
      unfinished.push_back(name + " waits to be let in");
    for (const auto& what : node.member().unfinished())
      unfinished.push_back(fmt::format("{} waits for {}", name, what));
    if (node.is_frozen())
      obstacles.insert(obstacles.begin(), name + " is frozen, and its deadlines with it");
  }
  time->record("a wait is stuck");
  return fmt::format(
      "a wait has lasted {} of virtual time, which is all the patience\nUnfinished:{}\nIn the "
      "way:{}",
      harness::to_string(settings.patience),
      unfinished.empty()
          ? " no call and no job, so it is for a condition, a trap, a timer or an actor"
          : summarize(unfinished),
      obstacles.empty() ? " no fault" : summarize(obstacles));
}

// NOLINTNEXTLINE(bugprone-exception-escape): no wait fails once all have stopped
void simulation::tear_down() noexcept {
  const on_duty free_to_wait{duty::none};
  const bool was_abandoning = std::exchange(is_abandoning, true);
  settings.patience = never;
  triggers.clear();
  for (auto& each : nodes)
    each.second.stop();
  std::exchange(time->due, {}).clear();
  // No actor may be left to wake one in a system that has ended.
  while (run_next(never)) {
  }
  for (auto& each : nodes)
    each.second.member().stop();
  runs->retire();
  nodes.clear();
  is_abandoning = was_abandoning;
}

} // namespace partita::detail
