#include "partita/cluster/placement.hpp"

namespace partita::detail {

partition_table place_partitions(std::vector<member> members, std::size_t partitions) {
  const auto count = members.size();
  std::vector<member_id> owners;
  owners.reserve(partitions * count);
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    const auto primary = partition % count;
    const auto round = partition / count;
    owners.push_back(members[primary].id);
    for (std::size_t backup = 0; backup + 1 < count; ++backup)
      owners.push_back(members[(primary + 1 + (round + backup) % (count - 1)) % count].id);
  }
  return {std::move(members), std::move(owners)};
}

} // namespace partita::detail
