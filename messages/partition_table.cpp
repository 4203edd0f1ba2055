#include "partita/messages/partition_table.hpp"

#include "partita/messages/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita {

std::string to_string(const member& who) {
  if (who.address.empty())
    return fmt::format("member {}", who.index);
  return fmt::format("member {} ({})", who.index, who.address);
}

partition_table::partition_table(std::vector<member> members, std::vector<member_id> owners)
    : members_(std::move(members)),
      owners_(std::move(owners)),
      size_(owners_.size() / members_.size()) {}

const member& partition_table::primary_of(partition_id partition) const {
  check(partition);
  return *find(chain({partition, 0}).primary());
}

std::vector<member> partition_table::backups_of(partition_id partition, std::size_t count) const {
  check(partition);
  const auto backups = static_cast<std::uint32_t>(std::min(count, members_.size()));
  std::vector<member> found;
  for (const auto id : chain({partition, backups}).members.subspan(1))
    found.push_back(*find(id));
  return found;
}

const member* partition_table::find(member_id id) const noexcept {
  const auto found = std::ranges::find(members_, id, &member::id);
  return found == members_.end() ? nullptr : &*found;
}

void partition_table::check(partition_id partition) const {
  if (partition >= size_)
    throw error{errc::invalid_argument,
                fmt::format("there is no partition {}; the cluster has {}", partition, size_)};
}

} // namespace partita
