#include "partita/cluster/replication/retry_records.hpp"

#include <algorithm>

namespace partita::detail {

retry_records::standing retry_records::admit(const wire::ticket& ticket) {
  auto& from = find(ticket);
  if (ticket.floor > from.floor)
    from.raise_floor(ticket.floor);
  if (ticket.number < from.floor)
    return standing::stale;
  const auto offset = steps_between(from.floor, ticket.number);
  if (offset == from.kept())
    return standing::next;
  return offset < from.kept() ? standing::repeated : standing::early;
}

void retry_records::keep(const wire::ticket& ticket, const wire::answer& answer) {
  auto& from = find(ticket);
  const auto offset = steps_between(from.floor, ticket.number);
  if (offset == from.kept())
    from.records.push_back({answer.verdict, answer.next, std::string{answer.bytes.bytes}});
  else if (offset < from.kept() && recall(ticket).verdict == wire::verdict::parked)
    from.records[from.dropped + offset] = {answer.verdict, answer.next,
                                           std::string{answer.bytes.bytes}};
}

wire::answer retry_records::recall(const wire::ticket& ticket) {
  const auto& from = find(ticket);
  return from.records.at(from.dropped + steps_between(from.floor, ticket.number)).answer();
}

bool retry_records::knows(const wire::ticket& ticket) const noexcept {
  return std::ranges::any_of(callers_, [&](const caller& known) { return known.has(ticket); });
}

void retry_records::drop_closed(const cluster_map& map) {
  std::erase_if(callers_, [&](const caller& known) {
    return known.registration <= map.version && !map.is_registered(known.id, known.registration);
  });
}

std::size_t retry_records::size() const noexcept {
  std::size_t total = 0;
  for (const auto& known : callers_)
    total += known.kept();
  return total;
}

void retry_records::caller::raise_floor(call_number to) {
  constexpr std::size_t spare_records = 64;
  dropped += std::min<std::size_t>(kept(), steps_between(floor, to));
  floor = to;
  if (dropped < kept())
    return;
  records.erase(records.begin(), records.begin() + static_cast<std::ptrdiff_t>(dropped));
  dropped = 0;
  if (records.capacity() > 4 * records.size() + spare_records)
    records.shrink_to_fit();
}

retry_records::caller& retry_records::find(const wire::ticket& ticket) {
  const auto found =
      std::ranges::find_if(callers_, [&](const caller& known) { return known.has(ticket); });
  return found != callers_.end()
             ? *found
             : callers_.emplace_back(caller{ticket.caller, ticket.registration, {}, 0, {}});
}

} // namespace partita::detail
