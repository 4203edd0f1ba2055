#include "partita/cluster/store/store_set.hpp"

#include "partita/cluster/store/staging.hpp"

namespace partita::detail {

void store_set::execute(const wire::work& work, live_operation* live, execution& run) noexcept {
  try {
    if (live != nullptr) {
      live->apply(open(work.map, work.store, &live->target()), run);
    } else if (work.shape == wire::shape::count) {
      oarchive{run.result} << open(work.map, work.store).size();
    } else if (work.shape == wire::shape::stage) {
      staged().add(work.body.bytes, run);
    } else if (work.shape == wire::shape::settle) {
      staged().settle(work, run, [&](const wire::work& chunk) { run_processors(chunk, run); });
    } else if (work.shape != wire::shape::release) {
      run_processors(work, run);
    }
  } catch (...) {
    run.failure = current_error(errc::serialization_failed);
  }
}

void store_set::run_processors(const wire::work& work, execution& run) {
  const auto* type = find_processor(types_, work.processor);
  if (type == nullptr)
    throw error{errc::unknown_type, "the member's program lacks the processor"};
  open(work.map, work.store).execute(work, *type, types_, run);
}

staging& store_set::staged() {
  return static_cast<staging&>(open(staging::map, staging::type().id(), &staging::type()));
}

store& store_set::open(map_id map, type_id type, const store_type* known) {
  if (latest_ != nullptr && latest_map_ == map && latest_type_ == type)
    return *latest_;
  auto found = stores_.find(map);
  if (found == stores_.end()) {
    iarchive nothing{{}};
    auto entries = (known != nullptr ? *known : types_.at<store>(type)).load(nothing);
    found = stores_.emplace(map, slot{type, std::move(entries)}).first;
  }
  if (found->second.type != type)
    throw error{errc::map_conflict, "the member holds the map with other types"};
  latest_map_ = map;
  latest_type_ = type;
  return *(latest_ = found->second.entries.get());
}

replication_style store_set::style_of(const wire::work& work) const {
  const auto* type = find_processor(types_, work.processor);
  return type != nullptr ? type->style : replication_style{};
}

const processor_type* find_processor(const catalog& types, type_id id) {
  const auto* found = id == type_id{} ? nullptr : types.find(id);
  return found != nullptr && typeid(*found) == typeid(processor_type)
             ? static_cast<const processor_type*>(found)
             : nullptr;
}

} // namespace partita::detail
