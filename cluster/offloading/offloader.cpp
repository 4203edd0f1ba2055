#include "partita/cluster/offloading/offloader.hpp"

#include "partita/cluster/replication/primary.hpp"

namespace partita::detail {
namespace {

/// These take no turn with the keys of their map.
bool concerns_no_entry(wire::shape shape) {
  using enum wire::shape;
  return shape == release || shape == stage || shape == events || shape == recall;
}

bool names_its_keys(wire::shape shape) {
  using enum wire::shape;
  return shape == key || shape == survey || shape == keys;
}

/// The backing store has them, so values that the map has no room for must not leave older ones.
void apply_to_backed(map_store& entries, std::span<const change> changes, execution& run) {
  for (const auto& each : changes) {
    try {
      entries.apply({&each, 1}, run);
    } catch (...) {
      entries.apply(std::array{change{each.place, each.key, effect::evict}}, run);
    }
  }
}

} // namespace

offloader::offloader(primary& head, replica& copy) : head_(head), copy_(copy) {
  copy.records.for_each_parked([&](const wire::ticket& ticket) { orphans_.insert(id_of(ticket)); });
  if (!copy.stores.all().contains(intents::id))
    return;
  for (const auto& [place, left] : copy.stores.own<intents>().records) {
    const auto who = ++last_guest_;
    auto& call = parked_[who];
    call.request.ticket = left.ticket;
    call.intent = place;
    call.errand = std::make_shared<errand>(copy.stores.home_of(left.map), left);
    orphans_.erase(*held_.insert(id_of(left.ticket)).first);
    std::vector<position> places;
    std::ranges::transform(left.changes, std::back_inserter(places), &change::place);
    room_.join(who, left.map, places);
  }
}

bool offloader::has_legacy(replica& copy) {
  bool has_parked = false;
  copy.records.for_each_parked([&](const wire::ticket&) { has_parked = true; });
  return has_parked ||
         (copy.stores.all().contains(intents::id) && copy.stores.own<intents>().size() != 0);
}

bool offloader::take(const wire::request& request, const live_operation* live) {
  const auto id = id_of(request.ticket);
  if (held_.contains(id))
    return true;
  const bool waits = must_wait(request, live);
  const bool is_full =
      parked_.size() >= limits::parked_calls || parked_bytes_ >= limits::parked_bytes;
  if (is_early(request.ticket) || (waits && is_full))
    return head_.turn_away(request), true;
  orphans_.erase(id);
  if (waits)
    park(request, live);
  return waits;
}

bool offloader::is_early(const wire::ticket& ticket) {
  const auto from = [&](call_number number) {
    return orphans_.lower_bound({ticket.caller, ticket.registration, number});
  };
  return orphans_.erase(from({}), from(ticket.floor)) != from(ticket.number);
}

bool offloader::must_wait(const wire::request& request, const live_operation* live) {
  const auto& work = request.work;
  if (concerns_no_entry(work.shape) || (!request.is_slow && !room_.is_claimed(work.map)))
    return false;
  if (!names_its_keys(work.shape))
    return true;
  const auto is_claimed = [&](position place) {
    return room_.holder_of(work.map, place).has_value();
  };
  if (work.shape != wire::shape::keys && (!request.is_slow || is_claimed(work.place)))
    return is_claimed(work.place);

  auto whole = request;
  buffer body;
  primary::fresh_stamp stamp{head_};
  execution run{stamp};
  try {
    if (live != nullptr && work.body.bytes.empty())
      live->save(body), whole.work.body = {body.view()};
    const auto planned = plan_for(whole, run);
    return planned.leaves || std::ranges::any_of(planned.places, is_claimed);
  } catch (...) {
    return true; // to fail in its turn
  }
}

void offloader::park(const wire::request& request, const live_operation* live) {
  buffer body;
  body.append(request.work.body.bytes);
  try {
    if (live != nullptr && body.empty())
      live->save(body);
  } catch (...) {
    return head_.fail(request.ticket, current_error(errc::serialization_failed));
  }
  const auto who = ++last_guest_;
  auto& call = parked_.emplace(who, parked{request, std::string{body.view()}}).first->second;
  call.request.work.body = {call.body};
  parked_bytes_ += call.body.size();
  held_.insert(id_of(request.ticket));
  head_.answer(request.ticket, {wire::verdict::parked, end_of_work, {}});
  seat(who, call.request);
}

offloader::plan offloader::plan_for(const wire::request& request, execution& run) {
  const auto& work = request.work;
  if (!names_its_keys(work.shape) && work.shape != wire::shape::scan)
    return {};
  auto& entries = copy_.stores.open(work, run);
  const auto& processor = copy_.stores.processor_of(work);
  const bool is_backed = static_cast<bool>(entries.upkeep.home->options.store);
  plan made{.leaves = processor.style.offload || (is_backed && !processor.style.read_only)};
  if (work.shape == wire::shape::scan && !made.leaves)
    return made;
  made.targets = entries.targets(work, processor, copy_.host.types(), run);
  for (const auto& each : made.targets) {
    made.places.push_back(each.place);
    made.leaves |= is_backed && each.missing_key && work.shape != wire::shape::survey;
  }
  return made;
}

void offloader::seat(guest who, const wire::request& request) {
  const auto& work = request.work;
  if (!names_its_keys(work.shape))
    return room_.join_as_scan(who, work.map);
  std::vector<position> places{work.place};
  try {
    primary::fresh_stamp stamp{head_};
    execution run{stamp};
    if (work.shape == wire::shape::keys)
      places = plan_for(request, run).places;
  } catch (...) { // NOLINT(bugprone-empty-catch): it fails again when it starts
  }
  room_.join(who, work.map, places);
}

void offloader::note(map_id map, std::span<const position> places) {
  if (room_.is_claimed(map))
    for (const auto place : places)
      if (const auto holder = room_.holder_of(map, place))
        parked_.at(*holder).is_disturbed = true;
}

bool offloader::proceed() {
  if (copy_.unconfirmed.is_empty()) // as when the chain has changed, and no tail will say so
    confirmed_ = copy_.applied;
  const auto is_confirmed = [&](sequence number) { return !copy_.next() || number <= confirmed_; };
  while (head_.has_room()) {
    if (!returned_.empty()) {
      on_return(returned_.front());
      returned_.pop_front();
    } else if (!unconfirmed_.empty() && is_confirmed(unconfirmed_.front().first)) {
      ++copy_.writers;
      send_off(unconfirmed_.front().second, &errand::write);
      unconfirmed_.pop_front();
    } else if (const auto who = room_.take_ready()) {
      start(*who);
    } else {
      return true;
    }
  }
  return is_idle();
}

void offloader::start(guest who) {
  auto& call = parked_.at(who);
  const auto& request = call.request;
  if (call.intent && copy_.stores.is_destroyed(call.errand->made.map))
    return commit(who);
  if (call.intent)
    return record_intent(who);
  if (!head_.is_awaited(request.ticket))
    return dismiss(who);
  try {
    primary::fresh_stamp stamp{head_};
    execution run{stamp};
    auto planned = plan_for(request, run);
    if (!planned.leaves || copy_.chain.members.size() < request.min_copies)
      return head_.run(request, nullptr), dismiss(who);
    // Each write of a key has a later time than the one before, for a backing store to tell by.
    copy_.time = stamp.time() + timestamp::duration{1};
    const auto& work = request.work;
    call.errand = std::make_shared<errand>(
        work, copy_.stores.processor_of(work), copy_.host.types(), copy_.stores.open(work, run),
        std::move(planned.targets),
        intent{.map = work.map, .ticket = request.ticket, .time = copy_.time, .next = run.next},
        stamp.seed());
    if (work.shape == wire::shape::scan)
      room_.begin_scan(who, call.errand->places());
  } catch (...) {
    return head_.fail(request.ticket, current_error(errc::serialization_failed)), dismiss(who);
  }
  call.is_disturbed = false;
  send_off(who, &errand::process);
}

void offloader::send_off(guest who, void (errand::*step)() noexcept) {
  const std::weak_ptr back{alive_};
  copy_.host.offload(
      copy_.id.partition,
      [step, work = parked_.at(who).errand, back] {
        if (!back.expired()) // or this member is primary no more
          (*work.*step)();
      },
      [this, who, back] {
        if (back.expired())
          return;
        copy_.writers -= parked_.at(who).intent ? 1U : 0U;
        returned_.push_back(who);
      });
}

void offloader::on_return(guest who) {
  auto& call = parked_.at(who);
  const auto& work = call.request.work;
  if (call.intent || copy_.stores.is_destroyed(work.map))
    return commit(who);
  if (call.errand->has_writes())
    return record_intent(who);
  primary::fresh_stamp stamp{head_};
  execution run{stamp};
  copy_.stores.open(work, run); // what has expired meanwhile disturbs it too
  // The entries of a backed map are only copies, and nothing but eviction and expiry disturbs them.
  if (!call.is_disturbed || call.errand->home().options.store)
    return commit(who);
  if (work.shape != wire::shape::scan)
    return start(who);
  room_.leave(who);
  room_.join_as_scan(who, work.map);
}

void offloader::record_intent(guest who) {
  auto& call = parked_.at(who);
  primary::fresh_stamp stamp{head_};
  execution run{stamp};
  run.tracks = true;
  if (!call.intent) {
    auto& records = copy_.stores.own<intents>().records;
    auto place = call.errand->made.changes.front().place;
    while (!records.try_emplace(place, call.errand->made).second)
      ++place;
    run.note(intents::id, place);
    call.intent = place;
  }
  unconfirmed_.emplace_back(head_.ship(run, {}, {}, true), who);
}

void offloader::commit(guest who) {
  const auto& call = parked_.at(who);
  const auto& made = call.errand->made;
  primary::fresh_stamp stamp{head_};
  execution run{stamp};
  run.tracks = true;
  run.map = made.map;
  run.next = made.next;
  if (made.failure)
    run.failure.emplace(*made.failure);
  run.result.append(made.result);
  try {
    auto& entries = copy_.stores.open({.map = made.map}, run);
    if (entries.upkeep.home->options.store)
      apply_to_backed(entries, made.changes, run);
    else
      entries.apply(made.changes, run);
  } catch (...) {
    run.failure = current_error(errc::serialization_failed)
                      .with(call.intent ? outcome::unknown : outcome::not_applied);
  }
  if (call.intent) {
    copy_.stores.own<intents>().records.erase(*call.intent);
    run.note(intents::id, *call.intent);
  }
  head_.ship(run, head_.is_awaited(made.ticket) ? made.ticket : wire::ticket{},
             answer_of(run, wire::verdict::done));
  dismiss(who);
}

void offloader::dismiss(guest who) {
  const auto call = parked_.extract(who);
  parked_bytes_ -= call.mapped().body.size();
  held_.erase(id_of(call.mapped().request.ticket));
  room_.leave(who);
}

} // namespace partita::detail
