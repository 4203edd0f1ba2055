#include "partita/cluster/replication/retry_records.hpp"

namespace partita::detail {

retry_records::standing retry_records::admit(const wire::ticket& ticket) {
  auto& [floor, records] = callers_[ticket.caller];
  for (; floor < ticket.floor && !records.empty(); floor = successor(floor))
    records.pop_front();
  floor = std::max(floor, ticket.floor);
  if (ticket.number < floor)
    return standing::stale;
  const auto offset = steps_between(floor, ticket.number);
  if (offset == records.size())
    return standing::next;
  return offset < records.size() ? standing::repeated : standing::early;
}

void retry_records::keep(const wire::ticket& ticket, const wire::answer& answer) {
  callers_[ticket.caller].records.push_back(
      {answer.verdict, answer.next, std::string{answer.bytes.bytes}});
}

wire::answer retry_records::recall(const wire::ticket& ticket) const {
  const auto& [floor, records] = callers_.at(ticket.caller);
  const auto& kept = records.at(steps_between(floor, ticket.number));
  return {kept.verdict, kept.next, {kept.bytes}};
}

std::size_t retry_records::size() const noexcept {
  std::size_t total = 0;
  for (const auto& known : callers_)
    total += known.second.records.size();
  return total;
}

} // namespace partita::detail
