#include "partita/cluster/store/store_set.hpp"

#include "partita/cluster/store/staging.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

journal& journal_in(const map_store& entries) {
  if (entries.upkeep.journal == nullptr)
    throw error{errc::invalid_argument, "the map keeps no journal; give it the option `journal`"};
  return *entries.upkeep.journal;
}

std::size_t count(const map_store& entries) {
  entries.check_readable();
  return entries.size();
}

} // namespace

void store_set::follow(map_version cluster) {
  const auto before = std::exchange(cluster_, std::move(cluster));
  known_maps_ = cluster_->maps_changed;
  if (!before || before->map_destroyed == cluster_->map_destroyed)
    return;
  forget_shortcuts();
  std::erase_if(stores_, [&](const auto& each) { return is_destroyed(each.first); });
}

void store_set::enter(const chain& now, bool is_primary) {
  born_ = now.born;
  agenda.copies = now.members.size();
  agenda.is_primary = is_primary;
  agenda.is_crowded = false;
  for (const auto& each : stores_)
    if (auto* entries = each.second.of_map)
      entries->settle_accounts();
}

void store_set::execute(const wire::work& work, live_operation* live, execution& run) noexcept {
  run.map = work.map;
  run.shape = work.shape;
  run.stores = this;
  try {
    if (live != nullptr)
      live->apply(open(work, run, &live->target()), run);
    else if (work.shape == wire::shape::count)
      oarchive{run.result} << count(open(work, run));
    else if (work.shape == wire::shape::checksum)
      oarchive{run.result} << open(work, run).checksum(work.from, run);
    else if (work.shape == wire::shape::stage)
      stage(work, run);
    else if (work.shape == wire::shape::settle)
      own<staging>().settle(work, run,
                            [&](const wire::work& chunk) { run_processors(chunk, run); });
    else if (work.shape == wire::shape::events)
      read_events(work, run);
    else if (work.shape == wire::shape::contents)
      read_contents(work, run);
    else if (work.shape == wire::shape::recall)
      own<staging>().recall(work, run);
    else if (work.shape != wire::shape::release)
      run_processors(work, run);
  } catch (...) {
    run.failure = current_error(errc::serialization_failed);
  }
}

void store_set::run_processors(const wire::work& work, execution& run) {
  open(work, run).execute(work, processor_of(work), host_.types(), run);
}

void store_set::stage(const wire::work& work, execution& run) {
  if (!run.is_backup && open(work, run).upkeep.home->options.store)
    throw error{errc::invalid_argument, "a job cannot write to a map with a backing store"};
  own<staging>().add(work.body.bytes, run);
}

void store_set::read_events(const wire::work& work, execution& run) {
  const auto& entries = open(work, run);
  iarchive in{work.body.bytes};
  const auto query = in.read<wire::journal_query>();
  journal_in(entries).read(query, entries.read_sieve(in, host_.types()), run.result);
}

void store_set::read_contents(wire::work work, execution& run) {
  oarchive{run.result} << journal_in(open(work, run)).end();
  run.shape = work.shape = wire::shape::scan;
  run_processors(work, run);
}

std::vector<position> store_set::load(map_id id, type_id type, std::string_view values) {
  if (is_destroyed(id))
    return {};
  const auto known = stores_.find(id);
  auto& held = known != stores_.end() ? known->second : slot_for(id, host_.types().at<store>(type));
  return held.entries->load(values);
}

map_store& store_set::named(std::string_view name) {
  if (const auto known = by_name_.find(name); known != by_name_.end())
    return *known->second;
  const auto* defined = cluster_->find_map(name);
  if (defined == nullptr)
    throw error{errc::no_map, fmt::format("the cluster has no map {}; open it first, and in an "
                                          "actor wait for one call to it",
                                          excerpt(name))};
  if (defined->second.family() != chain_.family)
    throw error{errc::not_colocated,
                fmt::format("the map {} has other partitions; give both maps the same backups and "
                            "cache options",
                            in_quotes(name))};
  return *by_name_.emplace(name, &open(defined->first, nullptr)).first->second;
}

map_store& store_set::neighbor_for(const neighbor_address& where) {
  auto& found = named(where.map);
  const auto& defined = found.upkeep.home->definition;
  if (found.entry_type() != where.type)
    throw error{errc::map_conflict, fmt::format("the neighbor's map {} is a map<{}>, and has no {}",
                                                in_quotes(where.map), defined.types,
                                                display_name({&where.type, nullptr}))};
  if (defined.options.store)
    throw error{errc::not_colocated, fmt::format("the map {} has a backing store, so its entries "
                                                 "cannot be neighbors",
                                                 in_quotes(where.map))};
  if (const auto other = where.hash.partition(cluster_->partitions()); other != chain_.partition)
    throw error{errc::not_colocated,
                fmt::format("the key for the map {} lies in partition {}, and the processor runs "
                            "in {}; give the key's type a partition_key() that both keys share",
                            in_quotes(where.map), other, chain_.partition)};
  return found;
}

map_store& store_set::open(map_id map, const store_type* known) {
  auto found = opened_.find(map);
  if (found == opened_.end()) {
    const auto defined = cluster_->maps.find(map);
    if (defined == cluster_->maps.end())
      throw no_such_map();
    const auto& type = known != nullptr ? *known : host_.types().at<store>(defined->second.store);
    auto* entries = slot_for(map, type).of_map;
    if (entries == nullptr)
      throw no_such_map();
    found = opened_.emplace(map, entries).first;
  }
  latest_map_ = map;
  return *(latest_ = found->second);
}

store_set::slot& store_set::slot_for(map_id id, const store_type& type) {
  if (const auto known = stores_.find(id); known != stores_.end())
    return known->second;
  slot made{type.id(), make_store(type)};
  if (auto* events = dynamic_cast<journal*>(made.entries.get()))
    events->attach(home_of(owner_of(id)), chain_, born_, host_);
  made.of_map = dynamic_cast<map_store*>(made.entries.get());
  if (made.of_map != nullptr) {
    auto& upkeep = made.of_map->upkeep;
    upkeep.home = home_of(id);
    upkeep.id = id;
    upkeep.agenda = &agenda;
    upkeep.expiry.attach(upkeep.home->options, &agenda);
    upkeep.footprint.attach(*upkeep.home, agenda);
    if (upkeep.home->options.journal != 0)
      upkeep.journal =
          static_cast<journal*>(slot_for(journal_of(id), journal::type()).entries.get());
  }
  return stores_.emplace(id, std::move(made)).first->second;
}

void store_set::forget_shortcuts() noexcept {
  latest_ = nullptr;
  opened_.clear();
  by_name_.clear();
}

void store_set::clear() noexcept {
  forget_shortcuts();
  stores_.clear();
}

const processor_type& store_set::processor_of(const wire::work& work) const {
  const auto* type = find_processor(host_.types(), work.processor);
  if (type == nullptr)
    throw error{errc::unknown_type, "the member's program lacks the processor"};
  return *type;
}

replication_style store_set::style_of(const wire::work& work) const {
  const auto* type = find_processor(host_.types(), work.processor);
  return type != nullptr ? type->style : replication_style{};
}

const processor_type* find_processor(const catalog& types, type_id id) {
  const auto* found = id == type_id{} ? nullptr : types.find(id);
  return found != nullptr && typeid(*found) == typeid(processor_type)
             ? static_cast<const processor_type*>(found)
             : nullptr;
}

error no_such_map() {
  return {errc::no_map, "the map has been destroyed; open it again for a new, empty one"};
}

} // namespace partita::detail
