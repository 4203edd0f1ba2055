#pragma once

#include "partita/cluster/store/store.hpp"

namespace partita::detail {

class staging;

/// The stores of the maps that share one chain, each made when it is first used.
class store_set {
public:
  struct slot {
    type_id type;
    std::unique_ptr<store> entries;
  };

  explicit store_set(const catalog& types) : types_(types) {}

  /// Runs `work`, through `live` if that is given. Whatever goes wrong becomes `run.failure`.
  void execute(const wire::work& work, live_operation* live, execution& run) noexcept;

  /// Only for the map that was used last.
  void prefetch(const wire::work& work, lookup_step step) const noexcept {
    if (latest_ != nullptr && latest_map_ == work.map)
      latest_->prefetch(work.place, step);
  }

  /// Throws `unknown_type` or `map_conflict`.
  store& open(map_id map, type_id type, const store_type* known = nullptr);

  void clear() noexcept {
    latest_ = nullptr;
    stores_.clear();
  }

  /// How the processor of `work` replicates, if this program has it.
  replication_style style_of(const wire::work& work) const;

  const std::map<map_id, slot>& all() const noexcept { return stores_; }

private:
  void run_processors(const wire::work& work, execution& run);
  staging& staged();

  const catalog& types_;
  map_id latest_map_{};
  type_id latest_type_{};
  store* latest_ = nullptr;
  std::map<map_id, slot> stores_;
};

/// Null if the program has no such processor.
const processor_type* find_processor(const catalog& types, type_id id);

} // namespace partita::detail
