#pragma once

#include "partita/cluster/post.hpp"
#include "partita/cluster/store/map_home.hpp"
#include "partita/cluster/store/map_store.hpp"

#include <unordered_map>

namespace partita::detail {

/// All that stores ask of their member.
class store_host : public post {
public:
  virtual const catalog& types() const noexcept = 0;
  virtual map_homes& homes() noexcept = 0;

protected:
  ~store_host() = default;
};

/// The stores of the maps that share one chain, each made when it is first used.
class store_set {
public:
  struct slot {
    type_id type;
    std::unique_ptr<store> entries;
    /// Null unless they are a map's.
    map_store* of_map = nullptr;
  };

  store_set(store_host& host, chain_id chain)
      : agenda{chain.partition}, host_(host), chain_(chain) {}
  store_set(const store_set&) = delete;
  store_set& operator=(const store_set&) = delete;
  ~store_set() = default;

  /// Drops the stores of maps that have been destroyed. It comes before all else.
  void follow(map_version cluster);
  /// The version in which the maps that it knows last changed.
  epoch known_maps() const noexcept { return known_maps_; }

  void enter(const chain& now, bool is_primary);

  /// Runs `work`, through `live` if that is given. Whatever goes wrong becomes `run.failure`.
  void execute(const wire::work& work, live_operation* live, execution& run) noexcept;

  /// Only for the map that was used last.
  void prefetch(const wire::work& work, lookup_step step) const noexcept {
    if (latest_ != nullptr && latest_map_ == work.map)
      latest_->prefetch(work.place, step);
  }

  /// The map of `work`, with nothing in it that has expired. Throws `no_map` or `unknown_type`.
  map_store& open(const wire::work& work, execution& run, const store_type* known = nullptr) {
    auto& found = latest_ != nullptr && latest_map_ == work.map ? *latest_ : open(work.map, known);
    if (found.upkeep.expiry.next_due() != lifetime::never) [[unlikely]]
      run.stamp.expire(found);
    return found;
  }

  /// One of those that belong to no map.
  template <class Store>
  Store& own() {
    return static_cast<Store&>(*slot_for(Store::id, Store::type()).entries);
  }

  /// Hands a store what another copy has saved, unless its map has been destroyed.
  std::vector<position> load(map_id id, type_id type, std::string_view values);

  bool is_destroyed(map_id store) const noexcept {
    return (latest_ == nullptr || store != latest_map_) && belongs_to_a_map(store) &&
           !cluster_->maps.contains(owner_of(store));
  }

  /// Null if the map has been destroyed.
  std::shared_ptr<map_home> home_of(map_id map) const {
    return host_.homes().home_of(map, *cluster_);
  }

  /// These throw if no processor can reach that.
  map_store& named(std::string_view name);
  map_store& neighbor_for(const neighbor_address& where);

  /// Throws `unknown_type`.
  const processor_type& processor_of(const wire::work& work) const;
  /// How the processor of `work` replicates, if this program has it.
  replication_style style_of(const wire::work& work) const;

  void clear() noexcept;

  const std::map<map_id, slot>& all() const noexcept { return stores_; }

  detail::agenda agenda;

private:
  map_store& open(map_id map, const store_type* known);
  slot& slot_for(map_id id, const store_type& type);
  void forget_shortcuts() noexcept;
  void run_processors(const wire::work& work, execution& run);
  void stage(const wire::work& work, execution& run);
  void read_events(const wire::work& work, execution& run);
  void read_contents(wire::work work, execution& run);

  store_host& host_;
  chain_id chain_;
  epoch born_{};
  map_version cluster_;
  epoch known_maps_{};
  std::map<map_id, slot> stores_;

  // Shortcuts into those.
  map_id latest_map_{};
  map_store* latest_ = nullptr;
  std::unordered_map<map_id, map_store*> opened_;
  std::map<std::string, map_store*, std::less<>> by_name_;
};

/// Null if the program has no such processor.
const processor_type* find_processor(const catalog& types, type_id id);

error no_such_map();

} // namespace partita::detail
