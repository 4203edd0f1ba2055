#include "commands.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <numeric>
#include <thread>

namespace partita::program {
namespace {

using clock = std::chrono::steady_clock;

/// As many as fit a screen.
constexpr std::size_t most_rows = 5;

struct sample {
  survey seen;
  clock::time_point time = clock::now();
};

/// Calls in a second to each partition of one node. Empty if it has not answered both times.
std::vector<double> rates_of(member_id who, const sample& before, const sample& now) {
  std::vector<double> rates;
  if (!before.seen.answers.contains(who) || !now.seen.answers.contains(who))
    return rates;
  const auto seconds = std::chrono::duration<double>{now.time - before.time}.count();
  std::ranges::transform(now.seen.answers.at(who).calls, before.seen.answers.at(who).calls,
                         std::back_inserter(rates),
                         [&](std::uint64_t later, std::uint64_t earlier) {
                           return static_cast<double>(later - earlier) / seconds;
                         });
  return rates;
}

json member_rows(const sample& before, const sample& now) {
  const auto listed = members_of(now.seen).data;
  auto rows = json::array();
  for (const auto& node : now.seen.map->nodes) {
    if (node.who.role == role::client)
      continue;
    const auto& known = listed.at(rows.size());
    const auto rates = rates_of(node.who.id, before, now);
    const auto answer = now.seen.answers.find(node.who.id);
    const auto told = [&](std::uint64_t wire::bulletin::* field, std::uint64_t unit = 1) {
      return answer != now.seen.answers.end() ? json(answer->second.*field / unit) : json{};
    };
    rows.push_back(
        {{"member", label(node.who)},
         {"state", known["state"]},
         {"primaries", known["primaries"]},
         {"backups", known["backups"]},
         {"calls_per_s",
          rates.empty() ? json{} : json(std::llround(std::reduce(rates.begin(), rates.end())))},
         {"queued", told(&wire::bulletin::queued_calls)},
         {"repairs", told(&wire::bulletin::repairs)},
         {"resident_mib", told(&wire::bulletin::resident_bytes, limits::mib)}});
  }
  return rows;
}

json hot_partitions(const sample& before, const sample& now) {
  std::multimap<double, json, std::greater<>> hottest;
  for (const auto& [who, answer] : now.seen.answers) {
    const auto rates = rates_of(who, before, now);
    for (std::size_t partition = 0; partition < rates.size(); ++partition) {
      if (rates[partition] > 0)
        hottest.emplace(rates[partition], json{{"partition", partition},
                                               {"member", label(answer.who)},
                                               {"calls_per_s", std::llround(rates[partition])}});
      if (hottest.size() > most_rows)
        hottest.erase(std::prev(hottest.end()));
    }
  }
  auto rows = json::array();
  for (const auto& each : hottest)
    rows.push_back(each.second);
  return rows;
}

/// Null while they cannot be read at once.
json unfinished_jobs(connection& cluster, const survey& seen) try {
  if (!seen.leader() || !seen.silent().empty())
    return {};
  auto rows = json::array();
  for (auto row : list_jobs(cluster).data)
    if (row["status"] != "completed" && row["status"] != "failed" && row["status"] != "cancelled")
      rows.push_back((row.erase("failure"), row));
  return rows;
} catch (const error&) {
  return {};
}

std::string draw(const json& frame) {
  const auto& state = frame["status"];
  auto text =
      fmt::format("{}: {}; {} partitions lost, {} short, {} moving\n",
                  detail::printable(state["cluster"].get<std::string>()),
                  state["safe"].get<bool>() ? "safe" : "not safe", state["lost_partitions"].dump(),
                  state["short_partitions"].dump(), state["moving_partitions"].dump());
  if (!state["hindrance"].is_null())
    text += to_text({{"no_leader", state["hindrance"]}});
  text += '\n' + to_text(frame["members"]);
  for (const auto& [title, part] : {std::pair{"Hot partitions", "hot_partitions"},
                                    {"Migration", "migration"},
                                    {"Jobs", "jobs"}})
    text +=
        fmt::format("\n{}\n{}", title, frame[part].is_null() ? "unknown\n" : to_text(frame[part]));
  return text;
}

json frame_of(connection& cluster, const sample& before, const sample& now) {
  auto moves = partitions_of(now.seen, true).data;
  while (moves.size() > most_rows)
    moves.erase(moves.size() - 1);
  return {{"status", status_of(now.seen).data},
          {"members", member_rows(before, now)},
          {"hot_partitions", hot_partitions(before, now)},
          {"migration", moves},
          {"jobs", unfinished_jobs(cluster, now.seen)}};
}

} // namespace

void run_top(connection& cluster, std::chrono::milliseconds interval, std::size_t count,
             bool as_json) {
  const std::string fresh_screen = isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[2J" : "\n";
  sample before{cluster.look()};
  for (std::size_t drawn = 0; count == 0 || drawn < count; ++drawn) {
    std::this_thread::sleep_until(before.time + interval);
    sample now{cluster.look()};
    const auto frame = frame_of(cluster, before, now);
    print(as_json ? to_json(frame) + '\n' : fresh_screen + draw(frame));
    before = std::move(now);
  }
}

} // namespace partita::program
