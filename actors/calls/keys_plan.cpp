#include "partita/actors/calls/keys_plan.hpp"

#include <fmt/format.h>

#include <numeric>

namespace partita::detail {

std::vector<call_ptr> keys_plan::finish(gathering& whole, const map_core& map) {
  drop_repeats();
  // A counting sort, which keeps the order within each partition.
  const auto partition_of = [&](const item& each) { return each.hash.partition(map.partitions()); };
  std::vector<std::size_t> next(map.partitions());
  for (const auto& each : items_)
    ++next[partition_of(each)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::vector<const item*> sorted(items_.size());
  for (const auto& each : items_)
    sorted[next[partition_of(each)]++] = &each;

  std::vector<call_ptr> parts;
  parts.reserve(std::min(items_.size(), map.partitions()));
  for (std::size_t first = 0, last = 0; first < sorted.size(); first = last) {
    const auto partition = partition_of(*sorted[first]);
    const auto end = std::min(next[partition], first + limits::slice_entries);
    for (std::size_t bytes = 0; last < end && bytes < limits::slice_bytes; ++last)
      bytes += sorted[last]->size;
    parts.push_back(whole.make_part(map, partition, wire::shape::keys, &processor_));
    write_body(std::span{sorted}.subspan(first, last - first), parts.back()->body);
  }
  return parts;
}

void keys_plan::drop_repeats() {
  std::vector<item*> seen(std::bit_ceil(4 * items_.size() + 1));
  for (auto& each : items_) {
    auto at = mix(each.hash.bits());
    const auto slot = [&]() -> item*& { return seen[at & (seen.size() - 1)]; };
    while (slot() != nullptr &&
           (slot()->hash.bits() != each.hash.bits() || !are_same_(key_of(*slot()), key_of(each))))
      ++at;
    if (slot() != nullptr && rule_ == repeats::refused)
      throw error{
          errc::invalid_argument,
          fmt::format("a key is listed twice, at the indexes {} and {}; give each one processor",
                      slot() - items_.data(), &each - items_.data())};
    if (auto* earlier = std::exchange(slot(), &each))
      earlier->size = 0;
  }
  std::erase_if(items_, [](const item& each) { return each.size == 0; });
}

void keys_plan::write_body(std::span<const item* const> pile, buffer& body) const {
  auto size = sizeof(std::size_t) + (shared_ ? shared_->size() : 0);
  for (const auto* each : pile)
    size += each->size;
  body.extend(size);
  body.truncate(0);

  oarchive{body} << boost::serialization::collection_size_type{pile.size()};
  for (const auto* each : pile)
    body.append(key_of(*each));
  oarchive{body} << shared_.has_value();
  if (shared_)
    return body.append(*shared_);
  for (const auto* each : pile)
    body.append(bytes_.view().substr(each->start + each->key_size, each->size - each->key_size));
}

} // namespace partita::detail
