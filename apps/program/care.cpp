#include "commands.hpp"

#include <fmt/format.h>

#include <thread>

namespace partita::program {
namespace {

/// The last verdict of `look`, once that is `done` or the time is up.
verdict poll(std::chrono::milliseconds patience, const std::function<verdict()>& look) {
  using clock = std::chrono::steady_clock;
  for (const auto deadline = clock::now() + patience;;
       std::this_thread::sleep_for(std::chrono::milliseconds{50})) {
    try {
      if (auto seen = look(); seen.code == exit_code::done || clock::now() >= deadline)
        return seen;
    } catch (const error& failure) {
      // A cluster may yet form, but a node that has refused will refuse again.
      if (failure.code() != errc::member_lost || clock::now() >= deadline)
        throw;
    }
  }
}

[[noreturn]] void ask_for_consent(const std::string& consequence) {
  throw error{errc::invalid_argument, consequence + "; add --yes to go ahead"};
}

} // namespace

verdict wait_until_safe(connection& cluster, std::size_t members,
                        std::chrono::milliseconds patience) {
  return poll(patience, [&] {
    auto seen = status_of(cluster.look());
    if (seen.data["members"] < members)
      seen.code = exit_code::no;
    return seen;
  });
}

verdict verify(connection& cluster, std::vector<std::string> maps) {
  if (const auto known = cluster.look().map; maps.empty()) {
    for (const auto& each : known->maps)
      maps.push_back(each.second.name);
    std::ranges::sort(maps);
  }
  verdict made{json::array()};
  for (const auto& name : maps) {
    const auto found = cluster.client().verify_copies(name);
    const bool agree = found.differing.empty() && found.lost.empty();
    made.data.push_back({{"map", name},
                         {"agree", agree},
                         {"entries", found.entries},
                         {"compared", found.compared},
                         {"differing_partitions", found.differing},
                         {"lost_partitions", found.lost}});
    if (!agree)
      made.code = exit_code::no;
  }
  return made;
}

verdict reset_lost_partitions(connection& cluster, bool is_confirmed) {
  const auto& client = cluster.client();
  const auto lost = client.health().lost_partitions;
  if (lost != 0 && !is_confirmed)
    ask_for_consent(fmt::format(
        "this starts {} partitions again with no entries, even if their members come back", lost));
  return {{{"reset", is_confirmed ? client.reset_lost_partitions() : 0}}};
}

verdict recover_majority(connection& cluster, bool is_confirmed) {
  auto seen = cluster.look();
  std::erase_if(seen.answers, [](const auto& each) { return !each.second.map; });
  if (std::ranges::any_of(seen.answers,
                          [](const auto& each) { return each.second.leader.has_value(); }))
    return {{{"recovered", false}},
            exit_code::no,
            "The cluster has a leader, so there is nothing to recover.\n"};
  std::vector<std::string> gone;
  std::ranges::transform(seen.silent(), std::back_inserter(gone), label);
  if (!is_confirmed && gone.empty())
    ask_for_consent("this makes the nodes that answer the cluster, whatever else claims to be");
  if (!is_confirmed)
    ask_for_consent(fmt::format("this gives up the nodes that do not answer ({}). Any of them that "
                                "still run may go on as a cluster of their own",
                                fmt::join(gone, ", ")));
  const auto latest = std::ranges::max_element(seen.answers, {}, [](const auto& each) {
    return std::pair{each.second.map ? each.second.map->version : detail::epoch{},
                     each.second.who.role == role::member};
  });
  if (latest == seen.answers.end())
    throw error{errc::join_failed, "no node that has joined answers"};
  cluster.visitor().order_recovery(latest->first);
  auto made = poll(cluster.timeout(), [&] {
    const auto now = cluster.look();
    auto state = status_of(now);
    state.code =
        now.leader() && now.silent().empty() ? exit_code::done : exit_code::outcome_unknown;
    return state;
  });
  made.data["recovered"] = made.code == exit_code::done;
  return made;
}

} // namespace partita::program
