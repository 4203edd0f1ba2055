#include "partita/actors/calls/home_book.hpp"

namespace partita::detail {
namespace {

/// It keeps the backing stores that no thread is using.
class pooling_home final : public map_home {
public:
  using map_home::map_home;

  void with_backing(const std::function<void(detail::backing&)>& action) override {
    std::unique_ptr<detail::backing> own;
    if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
      own = std::move(idle_.back());
      idle_.pop_back();
    }
    if (iarchive in{options.store.bytes}; !own)
      own = backing().load(in);
    action(*own);
    const std::scoped_lock lock{mutex_};
    idle_.push_back(std::move(own));
  }

private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<detail::backing>> idle_;
};

} // namespace

std::shared_ptr<map_home> home_book::home_of(map_id map, const cluster_map& cluster) {
  const auto defined = cluster.maps.find(map);
  if (defined == cluster.maps.end())
    return nullptr;
  const std::scoped_lock lock{mutex_};
  auto home = homes_[map].lock();
  if (!home) {
    homes_[map] = home =
        std::make_shared<pooling_home>(map, defined->second, cluster.partitions(), *this, types_);
    apportion(*home, latest_ && latest_->version > cluster.version ? *latest_ : cluster);
  }
  return home;
}

std::shared_ptr<map_home> home_book::largest_cache() {
  std::shared_ptr<map_home> largest;
  const std::scoped_lock lock{mutex_};
  for (const auto& each : homes_)
    if (auto home = each.second.lock();
        home && home->evicts() && home->bytes.used > (largest ? largest->bytes.used.load() : 0))
      largest = std::move(home);
  return largest;
}

void home_book::follow(map_version cluster) {
  const std::scoped_lock lock{mutex_};
  latest_ = std::move(cluster);
  std::erase_if(homes_, [](const auto& each) { return each.second.expired(); });
  for (const auto& each : homes_)
    if (const auto home = each.second.lock()) {
      home->is_destroyed = !latest_->maps.contains(home->id);
      apportion(*home, *latest_);
    }
  apportion_journals(*latest_);
}

} // namespace partita::detail
