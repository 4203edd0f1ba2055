#include "partita/processors/table/position_index.hpp"

#include <algorithm>

namespace partita::detail {
namespace {

/// Room for the last run to pass the last home without a reallocation.
constexpr std::size_t overrun = 32;

} // namespace

const position_index::bucket* position_index::seek_far(const bucket* from,
                                                       position place) const noexcept {
  constexpr int short_run = 12;
  for (int step = 0; step < short_run; ++step, ++from)
    if (from->place >= place)
      return from;
  // Keys that arrive in the order of a scan crowd into one long run. No smaller position lies past
  // the end of that run, so halving finds the place.
  return std::partition_point(from, end(), [&](const bucket& b) { return b.place < place; });
}

std::vector<position_index::bucket> position_index::in_order(position place,
                                                             std::size_t count) const {
  std::vector<bucket> found(std::min(count, size_) + 1);
  const auto* at = seek(place);
  std::size_t taken = 0;
  // Without a branch on each bucket, which would be mispredicted every other time.
  for (; at != end() && taken < count; ++at) {
    found[taken] = *at;
    taken += at->is_empty() ? 0U : 1U;
  }
  found.resize(taken);
  for (; at != end() && found.back().place == found[taken - 1].place; ++at)
    if (!at->is_empty())
      found.push_back(*at);
  return found;
}

void position_index::insert(position place, std::uint32_t row) {
  if (4 * (size_ + 1) > 3 * homes_)
    rebuild(std::max<std::size_t>(4, 2 * size_));
  const auto at = seek(place) - buckets_.data();
  const auto gap = std::find_if(buckets_.begin() + at, buckets_.end(),
                                [](const bucket& b) { return b.is_empty(); }) -
                   buckets_.begin();
  if (gap + 1 == std::ssize(buckets_))
    buckets_.emplace_back();
  std::shift_right(buckets_.begin() + at, buckets_.begin() + gap + 1, 1);
  *(buckets_.begin() + at) = {place, row};
  ++size_;
}

void position_index::erase(position place, std::uint32_t row) {
  auto at = locate(place, row);
  for (; !buckets_[at + 1].is_empty() && home(buckets_[at + 1].place) <= at; ++at)
    buckets_[at] = buckets_[at + 1];
  buckets_[at] = {};
  if (8 * --size_ < homes_)
    rebuild(2 * size_);
}

void position_index::renumber(position place, std::uint32_t from, std::uint32_t to) noexcept {
  buckets_[locate(place, from)].row = to;
}

std::size_t position_index::locate(position place, std::uint32_t row) const noexcept {
  const auto* at = seek(place);
  while (at->row != row)
    ++at;
  return static_cast<std::size_t>(at - buckets_.data());
}

void position_index::rebuild(std::size_t homes) {
  position_index next;
  next.homes_ = homes;
  next.size_ = size_;
  next.buckets_.reserve(homes + std::min(homes, overrun) + margin);
  next.buckets_.resize(homes + margin);
  std::size_t free = 0;
  for (const auto& b : buckets_) {
    if (b.is_empty())
      continue;
    const auto at = std::max(free, next.home(b.place));
    next.buckets_[at] = b;
    free = at + 1;
    if (free == next.buckets_.size())
      next.buckets_.emplace_back();
  }
  *this = std::move(next);
}

} // namespace partita::detail
