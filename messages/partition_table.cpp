#include "partita/messages/partition_table.hpp"

#include "partita/messages/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita {

std::string to_string(const member& who) {
  constexpr std::array roles{"member", "witness", "client"};
  if (!who.name.empty())
    return who.name;
  const auto* role = roles.at(static_cast<std::size_t>(who.role));
  if (who.address.empty())
    return fmt::format("{} {:08x}", role, static_cast<std::uint32_t>(who.id));
  return fmt::format("{} {}", role, who.address);
}

std::vector<member> partition_table::holders_of(partition_id partition) const {
  if (partition >= size())
    throw error{errc::invalid_argument,
                fmt::format("there is no partition {}; the cluster has {}", partition, size())};
  std::vector<member> found;
  for (const auto index : holders_[partition])
    found.push_back(members_.at(index));
  return found;
}

member partition_table::primary_of(partition_id partition) const {
  auto holders = holders_of(partition);
  if (holders.empty())
    throw error{errc::partition_lost, fmt::format("partition {} has no copy left", partition)};
  return std::move(holders.front());
}

const member* partition_table::find(member_id id) const noexcept {
  const auto found = std::ranges::find(members_, id, &member::id);
  return found == members_.end() ? nullptr : &*found;
}

} // namespace partita
