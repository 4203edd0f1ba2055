#include "partita/cluster/formation.hpp"

#include "partita/messages/archive/oarchive.hpp"
#include "partita/messages/hash.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace partita::detail {

formation::formation(std::string cluster, std::size_t partitions,
                     std::vector<std::string> sorted_seeds, std::size_t own_index, member_id own_id)
    : own_{std::move(cluster), static_cast<std::uint32_t>(partitions),
           hash_bytes(to_bytes(sorted_seeds)), own_id, static_cast<std::uint32_t>(own_index)},
      seeds_(std::move(sorted_seeds)),
      ids_(seeds_.size()) {
  ids_[own_index] = own_id;
}

std::optional<std::string> formation::admit(const wire::hello& peer) {
  if (peer.cluster != own_.cluster)
    return fmt::format("the cluster names differ: {} and {}",
                       in_quotes(peer.cluster.substr(0, limits::name_bytes)),
                       in_quotes(own_.cluster));
  if (peer.partitions != own_.partitions)
    return fmt::format("the numbers of partitions differ: {} and {}", peer.partitions,
                       own_.partitions);
  if (peer.seeds != own_.seeds || peer.index >= size() || peer.index == own_.index)
    return "the lists of seeds differ";
  if (is_complete())
    return "the cluster has formed, and its members cannot change; restart all of them";
  ids_[peer.index] = peer.id;
  return std::nullopt;
}

void formation::forget(std::size_t index) {
  if (!is_complete())
    ids_[index].reset();
}

bool formation::is_complete() const noexcept {
  return std::ranges::all_of(ids_, [](const auto& id) { return id.has_value(); });
}

std::vector<member> formation::members() const {
  std::vector<member> all;
  all.reserve(size());
  for (std::size_t index = 0; index < size(); ++index)
    all.push_back({ids_[index].value_or(member_id{}), index, seeds_[index]});
  return all;
}

std::vector<std::string> formation::missing() const {
  std::vector<std::string> absent;
  for (std::size_t index = 0; index < size(); ++index)
    if (!ids_[index])
      absent.push_back(seeds_[index]);
  return absent;
}

} // namespace partita::detail
