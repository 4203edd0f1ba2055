#include "partita/processors/query/indexes.hpp"

namespace partita::detail {

void row_groups::set(std::uint32_t number, std::uint64_t hash) {
  if (number == seats_.size())
    seats_.emplace_back();
  else if (seats_[number].hash == hash)
    return;
  else
    leave(seats_[number]);
  auto& group = groups_[hash];
  seats_[number] = {hash, static_cast<std::uint32_t>(group.size())};
  group.push_back(number);
}

void row_groups::erase(std::uint32_t number) {
  leave(seats_[number]);
  if (const auto last = seats_.back(); number + 1 != seats_.size()) {
    groups_.at(last.hash)[last.offset] = number;
    seats_[number] = last;
  }
  seats_.pop_back();
}

bool row_groups::find(std::uint64_t hash, std::size_t most, row_list& found) const {
  const auto group = groups_.find(hash);
  if (group == groups_.end())
    return true;
  if (found.size() + group->second.size() > most)
    return false;
  found.insert(found.end(), group->second.begin(), group->second.end());
  return true;
}

void row_groups::leave(seat taken) {
  const auto group = groups_.find(taken.hash);
  auto& rows = group->second;
  seats_[rows.back()].offset = taken.offset;
  rows[taken.offset] = rows.back();
  rows.pop_back();
  if (rows.empty())
    groups_.erase(group);
}

} // namespace partita::detail
