#include "partita/cluster/replication/replica.hpp"

#include <algorithm>

namespace partita::detail {

void replica::pass_on(const wire::update& update) const {
  const auto self = host.self();
  if (self != chain.tail())
    return host.send(*std::next(std::ranges::find(chain.members, self)), update);
  if (update.confirm)
    host.send(chain.primary(), wire::confirmation{id, update.epoch, update.sequence});
  host.send(update.ticket.caller, wire::reply{id, update.ticket.number, update.answer});
}

wire::answer answer_of(execution& run, wire::verdict success) {
  if (!run.failure)
    return {success, run.next, {run.result.view()}};
  run.result.truncate(0);
  oarchive{run.result} << *run.failure;
  return {wire::verdict::failed, end_of_work, {run.result.view()}};
}

} // namespace partita::detail
