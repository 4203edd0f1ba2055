#include "partita/cluster/replication/replica.hpp"

namespace partita::detail {

void replica::enter(const detail::chain& now) {
  chain = now;
  const auto own = std::ranges::find(chain.members, host.self());
  const bool forwards = std::distance(own, chain.members.end()) > 1;
  // A chain gains copies, or another order, only while all of them are level.
  if (!forwards || !next_)
    unconfirmed = window{applied};
  next_ = forwards ? std::optional{*std::next(own)} : std::nullopt;
  stores.enter(chain, chain.primary() == host.self());
}

void replica::pass_on(const wire::update& update) const {
  if (next_) {
    // Its own maps, as in its transfers: an update must not pass one that waits for those.
    wire::message onward{update};
    std::get<wire::update>(onward).maps = stores.known_maps();
    return host.send(*next_, onward);
  }
  if (update.confirm)
    confirm();
  reply(update.ticket, update.answer);
}

void replica::level_next() {
  if (!next_) {
    confirm();
    records.for_each(
        [&](const wire::ticket& ticket, const wire::answer& kept) { reply(ticket, kept); });
    return;
  }
  snapshot lacking;
  for (const auto& [map, place] : unconfirmed.changes())
    lacking.add(stores, map, place);
  lacking.level = progress();
  send_in_pieces(host, {&*next_, 1}, transfer_header(), lacking);
}

void replica::load(snapshot taken) {
  if (taken.is_first)
    stores.clear();
  if (taken.level) {
    applied = taken.level->applied;
    time = taken.level->time;
    records = std::move(taken.level->records);
  }
  for (const auto& [where, values] : taken.values) {
    const auto places = stores.load(where.first, where.second, values);
    if (next_)
      unconfirmed.add(applied, 0, where.first, places);
  }
  if (next_)
    unconfirmed.add(applied, 0, {}, {});
}

void replica::reply(const wire::ticket& ticket, const wire::answer& answer) const {
  if (ticket.has_caller() && answer.verdict != wire::verdict::parked)
    host.send(ticket.caller, wire::reply{id, ticket.number, answer});
}

void replica::confirm() const {
  for (const auto who : chain.members)
    if (who != host.self())
      host.send(who, wire::confirmation{id, chain.epoch, applied});
}

wire::answer answer_of(execution& run, wire::verdict success) {
  if (!run.failure)
    return {success, run.next, {run.result.view()}};
  run.result.truncate(0);
  oarchive{run.result} << *run.failure;
  return {wire::verdict::failed, end_of_work, {run.result.view()}};
}

} // namespace partita::detail
