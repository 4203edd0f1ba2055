#include "partita/processors/connectors/change_reader.hpp"

#include <fmt/format.h>

namespace partita::detail {

void change_cursor::on_slice(wire::journal_mark then, cursor next) {
  if (slices.empty())
    mark = then; // if the partition is reset after this, its first page says so
  slices.emplace_back(unscanned = next, then.next);
}

void change_cursor::on_page(const wire::journal_page& page, const std::string& map,
                            partition_id partition) {
  if (page.is_reset)
    throw error{
        errc::events_lost,
        fmt::format(
            "partition {} of the map {} has started again empty, and its unread events are gone",
            partition, in_quotes(map))};
  if (page.lost != 0)
    throw error{errc::events_lost,
                fmt::format("the journal of the map {} no longer has {} unread events of partition "
                            "{}; give the map a larger `journal`",
                            in_quotes(map), page.lost, partition)};
  if (!slices.empty() && page.start.next >= slices.back().second)
    slices = decltype(slices){};
  mark = {page.start.origin, page.end};
}

bool change_cursor::has_shown(std::uint64_t number, position place) const noexcept {
  const auto covering = std::ranges::upper_bound(slices, cursor{place}, {},
                                                 [](const auto& each) { return each.first; });
  return number < covering->second;
}

} // namespace partita::detail
