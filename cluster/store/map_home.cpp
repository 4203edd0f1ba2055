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

map_home::map_home(map_id which, map_definition agreed, std::size_t partitions, gauge& of_member,
                   const catalog& types)
    : id(which),
      definition(std::move(agreed)),
      member_bytes(of_member),
      coldest(evicts() ? partitions : 0),
      types_(types) {
  std::ranges::fill(coldest, no_rank);
}

void map_home::apportion(double share) noexcept {
  entries.limit = share_of(options.max_entries, share);
  bytes.limit = share_of(options.max_bytes, share);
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
  memory_.limit = share_of(memory_limit, 1);
}

std::shared_ptr<map_home> map_homes::home_of(map_id map, const cluster_map& cluster) {
  const auto defined = cluster.maps.find(map);
  if (defined == cluster.maps.end())
    return nullptr;
  const std::scoped_lock lock{mutex_};
  auto home = homes_[map].lock();
  if (!home) {
    homes_[map] = home =
        std::make_shared<map_home>(map, defined->second, cluster.partitions(), memory_, types_);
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
}

void map_homes::apportion(map_home& home, const cluster_map& cluster) const {
  if (!home.has_limit())
    return;
  const auto& chains = cluster.chains.at(home.definition.family());
  const auto led = std::ranges::count(chains, self_, &chain::primary);
  home.apportion(static_cast<double>(led) / static_cast<double>(chains.size()));
}

} // namespace partita::detail
