#include "partita/cluster/store/map_home.hpp"

namespace partita::detail {
namespace {

std::int64_t share_of(std::size_t limit, double share) {
  constexpr double boundless = 1e18;
  constexpr double rounding = 1e-6;
  const auto part = std::clamp(static_cast<double>(limit) * share + rounding, 1.0, boundless);
  return limit == 0 ? 0 : static_cast<std::int64_t>(part);
}

} // namespace

map_home::map_home(map_id which, map_definition agreed, std::size_t partitions,
                   map_homes& of_member, const catalog& types)
    : id(which),
      definition(std::move(agreed)),
      member(of_member),
      coldest(evicts() ? partitions : 0),
      types_(types) {
  std::ranges::fill(coldest, no_rank);
}

void map_home::apportion(double share) noexcept {
  entries.limit = share_of(options.max_entries, share);
  bytes.limit = share_of(options.max_bytes, share);
}

partition_id map_home::coldest_partition() const noexcept {
  const auto rank = [](const auto& each) { return each.load(std::memory_order_relaxed); };
  return static_cast<partition_id>(std::ranges::min_element(coldest, {}, rank) - coldest.begin());
}

const backing_type& map_home::backing() const {
  return static_cast<const backing_type&>(types_.at<detail::backing>(options.store.type));
}

map_homes::map_homes(member_id self, std::size_t memory_limit) : self_(self) {
  bytes.limit = share_of(memory_limit, 1);
}

void map_homes::apportion_journals(const cluster_map& cluster) {
  if (!bytes.is_limited())
    return;
  std::map<family, std::int64_t> copies;
  cluster.for_each_chain(
      [&](chain_id id, const chain& each) { copies[id.family] += each.involves(self_) ? 1 : 0; });
  std::int64_t journals = 0;
  for (const auto& [id, map] : cluster.maps)
    journals += map.options.journal != 0 ? copies[map.family()] : 0;
  const auto share = bytes.limit / 4 / std::max<std::int64_t>(journals, 1);
  journal_bytes_ =
      static_cast<std::uint32_t>(std::clamp<std::int64_t>(share, 1, limits::value_bytes));
}

void map_homes::apportion(map_home& home, const cluster_map& cluster) const {
  if (!home.has_limit())
    return;
  const auto& chains = cluster.chains.at(home.definition.family());
  const auto led = std::ranges::count(chains, self_, &chain::primary);
  home.apportion(static_cast<double>(led) / static_cast<double>(chains.size()));
}

} // namespace partita::detail
