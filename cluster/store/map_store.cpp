#include "partita/cluster/store/map_store.hpp"

#include "partita/cluster/store/map_home.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

error unreadable_entry() {
  return {errc::serialization_failed,
          "this copy holds a value, but cannot read it; if a newer program wrote it, finish the "
          "upgrade and call again"};
}

} // namespace

row_upkeep::row_upkeep() = default;
row_upkeep::~row_upkeep() = default;

void row_upkeep::check_readable(position place) const {
  if (unread.contains(place))
    throw unreadable_entry();
}

void row_upkeep::begin(draft_notes& notes, maybe_row number, execution& run) {
  notes.needs_care = true;
  notes.life = number ? expiry.of(*number) : expiry.fresh(run);
  if (!number || run.shape == wire::shape::scan || run.shape == wire::shape::survey)
    return;
  if (notes.life.has_idle_limit())
    notes.retime().used = run.time();
  if (footprint.is_counted())
    footprint.touch(*number);
}

void row_upkeep::admit(maybe_row number, std::size_t weight) {
  if (agenda == nullptr || !agenda->is_primary)
    return;
  if (agenda->is_crowded && !number && !(home->evicts() && footprint.is_counted()))
    throw error{errc::memory_limit, "the member of a backup is past its memory_limit; remove "
                                    "entries, or give the members equal limits"};
  if (footprint.is_counted())
    footprint.admit(number, weight);
}

void row_upkeep::check_copies() const {
  if (const auto wanted = static_cast<std::size_t>(home->options.min_copies);
      agenda->copies < wanted)
    throw too_few_copies(agenda->copies, wanted);
}

void map_store::expire(execution& run) {
  for (std::size_t count = 0; !run.ends_before(0, count); ++count) {
    const auto due = upkeep.expiry.take_due(run.time());
    if (!due)
      return;
    drop(*due, event_kind::expired, run);
  }
}

std::optional<partition_id> map_store::evict(execution& run) {
  auto& footprint = upkeep.footprint;
  for (std::size_t count = 0; footprint.is_counted() && footprint.is_overfull(); ++count) {
    if (run.ends_before(0, count))
      return upkeep.agenda->partition;
    if (const auto other = footprint.colder_partition())
      return other;
    const auto victim = footprint.take_victim();
    if (!victim)
      break;
    drop(*victim, event_kind::evicted, run);
  }
  return std::nullopt;
}

void map_store::check_readable() const {
  if (!upkeep.unread.empty())
    throw unreadable_entry();
}

void map_store::check_fit(const wire::work& work, const processor_type& kind) const {
  if (*kind.entry_type.info != entry_type())
    throw error{errc::map_conflict, "the processor is for a map of other types"};
  if (work.shape == wire::shape::scan)
    check_readable();
}

wire::checksum map_store::checksum(cursor from, execution& run) const {
  check_readable();
  wire::checksum sum;
  const auto slice = index().in_order(static_cast<position>(from), run.most_entries);
  for (std::size_t i = 0; i < slice.size(); ++i) {
    if ((i == 0 || slice[i].place != slice[i - 1].place) && run.ends_before(slice[i].place, i))
      break;
    const auto [key, value] = canonical(slice[i].row);
    run.written += value.size();
    sum = {sum.entries + 1, sum.digest + hash_bytes(value, hash_bytes(key))};
  }
  return sum;
}

std::map<std::string, std::string> map_store::contents() const {
  std::map<std::string, std::string> all;
  for (std::uint32_t number = 0; number < size(); ++number)
    all.insert(canonical(number));
  return all;
}

void map_store::save(position place, buffer& out) const {
  buffer rows;
  if (const auto held = upkeep.unread.find(place); held != upkeep.unread.end())
    rows.append(held->second);
  oarchive both{rows};
  index().any_at(place, [&](std::uint32_t number) { return write(number, both, both), false; });
  oarchive{out} << place << bytes_view{rows.view()};
}

cursor map_store::save_from(cursor from, std::size_t bytes, buffer& out) const {
  constexpr std::size_t look_ahead = 16;
  if (from == 0)
    for (const auto& held : upkeep.unread)
      save(held.first, out);
  const auto slice = index().in_order(static_cast<position>(from), limits::slice_entries);
  for (std::size_t i = 0; i < slice.size(); ++i) {
    if (i + look_ahead < slice.size())
      prefetch(slice[i + look_ahead].place, lookup_step::row);
    if (i != 0 && slice[i].place == slice[i - 1].place)
      continue;
    if (i != 0 && (out.size() >= bytes || i >= limits::slice_entries))
      return slice[i].place;
    save(slice[i].place, out);
  }
  return end_of_work;
}

std::vector<position> map_store::load(std::string_view values) {
  std::vector<position> places;
  for (iarchive in{values}; !in.at_end();) {
    const auto place = places.emplace_back(in.read<position>());
    const auto rows = in.read<bytes_view>().bytes;
    clear(place);
    try {
      for (iarchive each{rows}; !each.at_end();)
        read_row(place, each);
    } catch (...) {
      clear(place);
      upkeep.unread.emplace(place, rows);
    }
  }
  settle_accounts();
  return places;
}

lifetime map_store::read_life(iarchive& in) {
  return in.read<std::optional<lifetime>>().value_or(lifetime{});
}

void map_store::write(std::uint32_t number, oarchive& key, oarchive& value) const {
  write_row(number, key, value);
  const auto life = upkeep.expiry.of(number);
  value << (life.is_endless() ? std::nullopt : std::optional{life});
}

std::pair<std::string, std::string> map_store::canonical(std::uint32_t number) const {
  buffer key;
  buffer value;
  oarchive to_key{key, form::canonical};
  oarchive to_value{value, form::canonical};
  write(number, to_key, to_value);
  return {std::string{key.view()}, std::string{value.view()}};
}

void map_store::clear(position place) {
  upkeep.unread.erase(place);
  while (index().any_at(place, [&](std::uint32_t number) { return erase_row(number), true; })) {
  }
}

error too_few_copies(std::size_t copies, std::size_t wanted) {
  return {errc::too_few_copies,
          fmt::format("the partition has {} of the {} copies that the map's min_copies asks for; "
                      "start a member, or wait for the repair",
                      copies, wanted)};
}

} // namespace partita::detail
