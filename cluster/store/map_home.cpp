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

void map_home::with_backing(const std::function<void(detail::backing&)>& action) {
  std::unique_ptr<detail::backing> own;
  if (const std::scoped_lock lock{mutex_}; !idle_backings_.empty()) {
    own = std::move(idle_backings_.back());
    idle_backings_.pop_back();
  }
  if (iarchive in{options.store.bytes}; !own)
    own = backing().load(in);
  action(*own);
  const std::scoped_lock lock{mutex_};
  idle_backings_.push_back(std::move(own));
}

map_homes::map_homes(member_id self, std::size_t memory_limit, const catalog& types)
    : self_(self), types_(types) {
  bytes.limit = share_of(memory_limit, 1);
}

std::shared_ptr<map_home> map_homes::home_of(map_id map, const cluster_map& cluster) {
  const auto defined = cluster.maps.find(map);
  if (defined == cluster.maps.end())
    return nullptr;
  const std::scoped_lock lock{mutex_};
  auto home = homes_[map].lock();
  if (!home) {
    homes_[map] = home =
        std::make_shared<map_home>(map, defined->second, cluster.partitions(), *this, types_);
    apportion(*home, latest_ && latest_->version > cluster.version ? *latest_ : cluster);
  }
  return home;
}

void map_homes::follow(map_version cluster) {
  const std::scoped_lock lock{mutex_};
  latest_ = std::move(cluster);
  std::erase_if(homes_, [](const auto& each) { return each.second.expired(); });
  for (const auto& each : homes_)
    if (const auto home = each.second.lock())
      apportion(*home, *latest_);
  if (bytes.is_limited())
    apportion_journals();
}

std::shared_ptr<map_home> map_homes::largest_cache() {
  std::shared_ptr<map_home> largest;
  const std::scoped_lock lock{mutex_};
  for (const auto& each : homes_)
    if (auto home = each.second.lock();
        home && home->evicts() && home->bytes.used > (largest ? largest->bytes.used.load() : 0))
      largest = std::move(home);
  return largest;
}

void map_homes::apportion_journals() {
  std::map<family, std::int64_t> copies;
  latest_->for_each_chain(
      [&](chain_id id, const chain& each) { copies[id.family] += each.involves(self_) ? 1 : 0; });
  std::int64_t journals = 0;
  for (const auto& [id, map] : latest_->maps)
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
