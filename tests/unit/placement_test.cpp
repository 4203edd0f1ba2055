#include "../support/catch.hpp"

#include <partita/cluster/membership/placement.hpp>

#include <fmt/format.h>

#include <set>

using namespace partita;
using namespace partita::detail;

namespace {

using holdings = std::vector<std::optional<member_list>>;

std::vector<member> members_in(std::size_t count, std::size_t zones = 1, std::size_t hosts = 1) {
  std::vector<member> all;
  all.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    all.push_back(
        {member_id{i}, i, fmt::format("host{}:{}", i % hosts, i), "", std::to_string(i % zones)});
  return all;
}

holdings placed(std::span<const member> members, std::size_t copies,
                holdings before = holdings(271, member_list{})) {
  place(members, copies, before);
  return before;
}

/// How far apart the members are in their numbers of the first so many copies.
int imbalance(const holdings& chains, std::size_t members, std::size_t copies) {
  std::vector<int> counts(members);
  for (const auto& holders : chains)
    for (std::size_t i = 0; i < std::min(copies, holders->size()); ++i)
      ++counts.at(static_cast<std::size_t>((*holders)[i]));
  return std::ranges::max(counts) - std::ranges::min(counts);
}

std::size_t copies_moved(const holdings& before, const holdings& after) {
  std::size_t moved = 0;
  for (std::size_t partition = 0; partition < after.size(); ++partition)
    for (const auto who : *after[partition])
      moved += has(*before[partition], who) ? 0U : 1U;
  return moved;
}

} // namespace

TEST_CASE("copies and primaries are even, and a new member takes its share and no more") {
  const std::size_t count = GENERATE(1U, 2U, 3U, 7U, 30U);
  const std::size_t copies = GENERATE(1U, 2U, 3U);
  const std::size_t hosts = GENERATE(1U, 100U);
  CAPTURE(count, copies, hosts);
  const auto before = placed(members_in(count, 1, hosts), copies);
  const auto after = placed(members_in(count + 1, 1, hosts), copies, before);
  for (const auto& holders : after)
    REQUIRE(std::set(holders->begin(), holders->end()).size() == std::min(copies, count + 1));
  CHECK(imbalance(before, count, 1) <= 1);
  CHECK(imbalance(after, count + 1, 1) <= 1);
  CHECK(imbalance(after, count + 1, copies) <= 1);
  CHECK(copies_moved(before, after) <= 271 * copies / (count + 1) + 1);
  CHECK(placed(members_in(count + 1, 1, hosts), copies, after) == after);
}

TEST_CASE("when a member goes, hardly more moves than it held") {
  const auto before = placed(members_in(6), 2);
  const auto after = placed(members_in(5), 2, before);
  CHECK(copies_moved(before, after) <= 271 * 2 / 6 + 3);
  CHECK(imbalance(after, 5, 2) <= 1);
}

TEST_CASE("copies lie in different zones, or else on different hosts, once there are several") {
  const auto members = GENERATE(members_in(7, 2, 7), members_in(7, 1, 2));
  const auto chains = placed(members, 2, placed(members_in(7), 2));
  for (const auto& holders : chains)
    REQUIRE(static_cast<std::size_t>(holders->front()) % 2 !=
            static_cast<std::size_t>(holders->back()) % 2);
  CHECK(imbalance(chains, 7, 1) <= 1);
  CHECK(placed(members, 2, chains) == chains);
}
