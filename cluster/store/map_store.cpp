#include "partita/cluster/store/map_store.hpp"

#include <fmt/format.h>

namespace partita::detail {

void row_upkeep::begin(draft_notes& notes, std::optional<std::uint32_t> number, execution& run) {
  notes.needs_care = true;
  notes.life = number ? expiry.of(*number) : expiry.fresh(run);
  if (!number || run.shape == wire::shape::scan || run.shape == wire::shape::survey)
    return;
  if (notes.life.has_idle_limit())
    notes.retime().used = run.time();
  if (footprint.is_counted())
    footprint.touch(*number);
}

void row_upkeep::admit(std::optional<std::uint32_t> number, std::size_t weight) {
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

error unreadable_entry() {
  return {errc::serialization_failed,
          "this copy holds a value, but cannot read it; if a newer program wrote it, finish the "
          "upgrade and call again"};
}

error too_few_copies(std::size_t copies, std::size_t wanted) {
  return {errc::too_few_copies,
          fmt::format("the partition has {} of the {} copies that the map's min_copies asks for; "
                      "start a member, or wait for the repair",
                      copies, wanted)};
}

} // namespace partita::detail
