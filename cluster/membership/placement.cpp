#include "partita/cluster/membership/placement.hpp"

#include <numeric>

namespace partita::detail {
namespace {

/// Works on indexes into the members. Every change makes a chain more diverse, or else the numbers
/// of copies more even, or else those of primaries, so it comes to an end, and to the same end
/// again.
class planner {
public:
  using row = boost::container::small_vector<std::size_t, 3>;

  planner(std::span<const member> members, std::size_t copies)
      : length_(std::min(copies, members.size())),
        copies_(members.size()),
        primaries_(members.size()) {
    const auto host_of = [](const member& who) {
      return who.address.substr(0, who.address.rfind(':'));
    };
    for (const auto& who : members) {
      const auto first = [&](const auto& is_alike) {
        return static_cast<std::size_t>(std::ranges::find_if(members, is_alike) - members.begin());
      };
      zones_.push_back(first([&](const member& m) { return m.zone == who.zone; }));
      hosts_.push_back(first([&](const member& m) { return host_of(m) == host_of(who); }));
    }
  }

  void plan(std::vector<row>& rows) {
    for (const auto& each : rows)
      count(each, 1);
    for (auto& each : rows)
      fill(each);
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      // A member that takes a primary's copy along with its role saves another change.
      for (const bool keeps_primaries_even : {true, false})
        for (auto& each : rows)
          has_changed |= replace_one(each, keeps_primaries_even);
    }
    while (level_primaries(rows)) {
    }
  }

private:
  void count(const row& holders, int by) {
    for (const auto who : holders)
      copies_[who] += by;
    if (!holders.empty())
      primaries_[holders.front()] += by;
  }

  /// With how many of the others in a row `who` shares a zone and a host.
  std::pair<int, int> crowding(const row& holders, std::size_t who, std::size_t in_place_of) const {
    std::pair shared{0, 0};
    for (std::size_t slot = 0; slot < holders.size(); ++slot) {
      if (slot != in_place_of) {
        shared.first += zones_[holders[slot]] == zones_[who] ? 1 : 0;
        shared.second += hosts_[holders[slot]] == hosts_[who] ? 1 : 0;
      }
    }
    return shared;
  }

  /// The best of those that are not in the row. Ties go round, so that a member's backups are
  /// spread.
  std::optional<std::size_t> best_for(const row& holders, std::size_t slot) {
    const auto cost = [&](std::size_t who) {
      return std::tuple{crowding(holders, who, slot), copies_[who],
                        slot == 0 ? primaries_[who] : 0};
    };
    std::optional<std::size_t> best;
    const auto start = slot == 0 ? 0 : turn_.roll() % copies_.size();
    for (std::size_t step = 0; step < copies_.size(); ++step) {
      const auto who = (start + step) % copies_.size();
      if (!std::ranges::contains(holders, who) && (!best || cost(who) < cost(*best)))
        best = who;
    }
    return best;
  }

  void fill(row& holders) {
    while (holders.size() < length_) {
      const auto chosen = best_for(holders, holders.size()).value_or(0);
      count(holders, -1);
      holders.push_back(chosen);
      count(holders, 1);
    }
  }

  bool replace_one(row& holders, bool keeps_primaries_even) {
    const auto most = std::ranges::max(copies_);
    const auto least = std::ranges::min(copies_);
    for (std::size_t slot = 0; slot < holders.size(); ++slot) {
      const auto old = holders[slot];
      const auto crowded = crowding(holders, old, slot);
      if (copies_[old] <= least + 1 && (crowded == std::pair{0, 0} || is_uniform()))
        continue;
      const auto chosen = best_for(holders, slot);
      if (!chosen)
        return false;
      const auto then = crowding(holders, *chosen, slot);
      // The fullest give first, so that nobody gives and then has to take.
      const bool may_give =
          !keeps_primaries_even ||
          (copies_[old] == most && (slot != 0 || primaries_[old] > primaries_[*chosen] + 1));
      const bool evens = then == crowded && copies_[old] > copies_[*chosen] + 1 && may_give;
      if (then < crowded || (evens && (keeps_primaries_even || is_fullest_giver(old)))) {
        count(holders, -1);
        holders[slot] = *chosen;
        count(holders, 1);
        return true;
      }
    }
    return false;
  }

  bool is_uniform() const { return std::ranges::max(zones_) + std::ranges::max(hosts_) == 0; }

  /// Whether no member that could take its place in any row has more.
  bool is_fullest_giver(std::size_t who) const {
    for (std::size_t other = 0; other < copies_.size(); ++other)
      if (zones_[other] == zones_[who] && hosts_[other] == hosts_[who] &&
          copies_[other] > copies_[who])
        return false;
    return true;
  }

  /// Passes the role of primary along chains, from a member that has it often to one that has it
  /// seldom. That moves no entries.
  bool level_primaries(std::vector<row>& rows) {
    std::vector<std::vector<row*>> led_by(primaries_.size());
    for (auto& each : rows)
      led_by[each.front()].push_back(&each);
    const auto least = std::ranges::min(primaries_);
    for (std::size_t giver = 0; giver < primaries_.size(); ++giver)
      if (primaries_[giver] > least + 1 && pass_primary(giver, led_by))
        return true;
    return false;
  }

  bool pass_primary(std::size_t giver, const std::vector<std::vector<row*>>& led_by) {
    std::vector<row*> reached_through(primaries_.size());
    std::vector queue{giver};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      auto who = queue[next];
      if (primaries_[who] + 1 < primaries_[giver]) {
        ++primaries_[who];
        --primaries_[giver];
        while (who != giver) {
          auto& holders = *reached_through[who];
          const auto former = holders.front();
          std::swap(holders.front(), *std::ranges::find(holders, who));
          who = former;
        }
        return true;
      }
      for (auto* holders : led_by[who]) {
        for (const auto backup : *holders) {
          if (backup != giver && reached_through[backup] == nullptr) {
            reached_through[backup] = holders;
            queue.push_back(backup);
          }
        }
      }
    }
    return false;
  }

  std::size_t length_;
  std::vector<std::size_t> zones_;
  std::vector<std::size_t> hosts_;
  std::vector<int> copies_;
  std::vector<int> primaries_;
  dice turn_{0};
};

} // namespace

void place(std::span<const member> members, std::size_t copies,
           std::vector<std::optional<member_list>>& holders) {
  if (members.empty())
    return;
  std::map<member_id, std::size_t> indexes;
  for (const auto& who : members)
    indexes.emplace(who.id, indexes.size());
  std::vector<planner::row> rows;
  for (const auto& list : holders) {
    if (!list)
      continue;
    auto& row = rows.emplace_back();
    for (const auto who : *list)
      if (const auto found = indexes.find(who); found != indexes.end())
        row.push_back(found->second);
  }
  planner{members, copies}.plan(rows);
  auto row = rows.begin();
  for (auto& list : holders) {
    if (!list)
      continue;
    auto& planned = list.emplace();
    for (const auto index : *row++)
      planned.push_back(members[index].id);
  }
}

} // namespace partita::detail
