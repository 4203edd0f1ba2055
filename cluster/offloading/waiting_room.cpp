#include "partita/cluster/offloading/waiting_room.hpp"

namespace partita::detail {

bool waiting_room::is_claimed(map_id map) const noexcept {
  const auto first = queues_.lower_bound({map, 0});
  return first != queues_.end() && first->first.first == map;
}

std::optional<waiting_room::guest> waiting_room::holder_of(map_id map, position place) const {
  const auto queue = queues_.find({map, place});
  return queue == queues_.end() ? std::nullopt : std::optional{queue->second.front()};
}

void waiting_room::join(guest who, map_id map, std::span<const position> places) {
  auto& own = claims_.emplace(who, claim{map}).first->second;
  for (const auto place : places)
    enqueue(who, own, place);
  if (const auto scans = queues_.find({map, whole}); scans != queues_.end()) {
    scans->second.push_back(who);
    ++own.blocked;
  }
  if (own.blocked == 0)
    ready_.push_back(who);
}

void waiting_room::join_as_scan(guest who, map_id map) {
  auto& own = claims_.emplace(who, claim{map, true}).first->second;
  enqueue(who, own, whole);
  for (auto at = queues_.lower_bound({map, 0}); at->first.second != whole; ++at)
    enqueue(who, own, at->first.second);
  if (own.blocked == 0)
    ready_.push_back(who);
}

void waiting_room::begin_scan(guest who, std::span<const position> places) {
  auto& own = claims_.at(who);
  for (const auto place : places) {
    auto& queue = queues_[{own.map, place}];
    if (!queue.empty() && queue.front() == who)
      continue;
    if (!queue.empty())
      ++claims_.at(queue.front()).blocked;
    queue.push_front(who);
    own.places.push_back(place);
  }
  std::erase(own.places, whole);
  release({own.map, whole});
}

void waiting_room::leave(guest who) {
  const auto own = std::move(claims_.extract(who).mapped());
  for (const auto place : own.places)
    release({own.map, place});
}

std::optional<waiting_room::guest> waiting_room::take_ready() {
  if (ready_.empty())
    return std::nullopt;
  const auto next = ready_.front();
  ready_.pop_front();
  return next;
}

void waiting_room::enqueue(guest who, claim& own, cursor place) {
  auto& queue = queues_[{own.map, place}];
  if (!queue.empty() && queue.back() == who)
    return;
  own.blocked += queue.empty() ? 0U : 1U;
  own.places.push_back(place);
  queue.push_back(who);
}

void waiting_room::release(seat taken) {
  const auto at = queues_.find(taken);
  auto& queue = at->second;
  for (queue.pop_front(); !queue.empty(); queue.pop_front()) {
    auto& next = claims_.at(queue.front());
    if (--next.blocked == 0)
      ready_.push_back(queue.front());
    if (taken.second != whole || next.is_scan) // any other had only to let the scans go first
      return;
  }
  queues_.erase(at);
}

} // namespace partita::detail
