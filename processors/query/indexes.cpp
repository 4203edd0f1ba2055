#include "partita/processors/query/indexes.hpp"

namespace partita::detail {
namespace {

/// The low half of a hash may be that of a `partition_key()`, which many values share.
position place_for(std::uint64_t hash) {
  return static_cast<position>(hash >> 32U);
}

} // namespace

void row_groups::set(std::uint32_t number, std::uint64_t hash) {
  if (number == seats_.size())
    seats_.emplace_back();
  else if (seats_[number].hash == hash)
    return;
  else
    leave(seats_[number]);
  const auto found = group_of(hash).value_or(groups_.size());
  if (found == groups_.size())
    groups_.insert(place_for(hash), hash, {});
  auto& group = groups_[found].second;
  seats_[number] = {hash, static_cast<std::uint32_t>(group.size())};
  group.push_back(number);
}

void row_groups::erase(std::uint32_t number) {
  leave(seats_[number]);
  if (const auto last = seats_.back(); number + 1 != seats_.size()) {
    groups_[*group_of(last.hash)].second[last.offset] = number;
    seats_[number] = last;
  }
  seats_.pop_back();
}

bool row_groups::find(std::uint64_t hash, std::size_t most, row_list& found) const {
  const auto group = group_of(hash);
  if (!group)
    return true;
  const auto& rows = groups_[*group].second;
  if (found.size() + rows.size() > most)
    return false;
  found.append_range(rows);
  return true;
}

maybe_row row_groups::group_of(std::uint64_t hash) const {
  return groups_.find(place_for(hash), hash);
}

void row_groups::leave(seat taken) {
  const auto group = *group_of(taken.hash);
  auto& rows = groups_[group].second;
  seats_[rows.back()].offset = taken.offset;
  rows[taken.offset] = rows.back();
  rows.pop_back();
  if (rows.empty())
    groups_.erase(group);
}

} // namespace partita::detail
