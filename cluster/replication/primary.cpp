#include "partita/cluster/replication/primary.hpp"

namespace partita::detail {
namespace {

/// With no room in the chain, it looks again after so long.
constexpr std::chrono::milliseconds soon{5};

} // namespace

timestamp primary::fresh_stamp::time() {
  if (!time_)
    time_ = owner_.advance_time();
  return *time_;
}

std::uint64_t primary::fresh_stamp::seed() {
  if (!seed_)
    seed_ = owner_.dice_.roll();
  return *seed_;
}

std::uint32_t primary::fresh_stamp::journal_bytes() {
  if (journal_bytes_ == 0)
    journal_bytes_ = owner_.homes_.journal_bytes();
  return journal_bytes_;
}

void primary::maintain(map_store& entries, stamp& now, const auto& duty) {
  execution run{now};
  run.map = entries.id();
  run.tracks = !is_alone();
  duty(run);
  if (run.has_changed())
    ship(run);
}

void primary::fresh_stamp::expire(map_store& entries) {
  const auto& expiry = entries.upkeep.expiry;
  while (expiry.next_due() != lifetime::never && expiry.next_due() <= time())
    owner_.maintain(entries, *this, [&](execution& run) { entries.expire(run); });
}

primary::primary(replica& copy)
    : copy_(copy),
      homes_(copy.host.homes()),
      dice_(copy.host.random()),
      wall_(copy.host.wall_time()) {
  if (offloader::has_legacy(copy))
    offloader_ = std::make_unique<offloader>(*this, copy);
}

// A time that is ahead of the clock cannot fall. If it stood still, nothing would expire, so it
// runs at half speed until the clock has caught up.
timestamp primary::advance_time() noexcept {
  const auto before = std::exchange(wall_, copy_.host.wall_time());
  return copy_.time = std::max(copy_.time + (std::max(wall_, before) - before) / 2, wall_);
}

void primary::on(const wire::request& request, live_operation* live) {
  const auto& ticket = request.ticket;
  if (!has_room() || !is_registered(ticket))
    return turn_away(request);
  switch (copy_.records.admit(ticket)) {
  case retry_records::standing::repeated:
    if (const auto kept = copy_.records.recall(ticket); kept.verdict != wire::verdict::parked)
      return answer(ticket, kept);
    [[fallthrough]];
  case retry_records::standing::next:
    if (request.is_slow && !offloader_) [[unlikely]]
      offloader_ = std::make_unique<offloader>(*this, copy_);
    if (!offloader_ || !offloader_->take(request, live))
      run(request, live);
    return follow_up();
  case retry_records::standing::early:
    return turn_away(request);
  case retry_records::standing::stale:
    return;
  }
}

void primary::on(const wire::confirmation& confirmation) {
  if (offloader_)
    offloader_->on_confirmed(confirmation.sequence);
  follow_up();
  if (handover_)
    handover_->proceed();
}

void primary::on(const wire::divergence& divergence) {
  divergent_.insert(divergence.processor);
  copy_.host.report(divergence);
}

void primary::on(const wire::receipt& receipt) {
  if (handover_)
    handover_->on(receipt);
}

void primary::on(const wire::crowding& crowding) {
  if (crowding.is_crowded)
    crowded_.insert(crowding.backup);
  else
    crowded_.erase(crowding.backup);
  copy_.stores.agenda.is_crowded = !crowded_.empty();
}

void primary::on_new_epoch() {
  crowded_.clear();
  handover_ = copy_.chain.target.empty() ? nullptr : std::make_unique<handover>(copy_);
  follow_up();
}

void primary::on_link_up(member_id peer) {
  if (handover_)
    handover_->on_link_up(peer);
}

void primary::on_wake() {
  auto& due = copy_.stores.agenda;
  alarm_ = due.earliest = lifetime::never;
  fresh_stamp now{*this};
  for (const auto& each : copy_.stores.all()) {
    auto* entries = each.second.of_map;
    if (entries == nullptr)
      continue;
    if (entries->upkeep.expiry.next_due() != lifetime::never && has_room())
      maintain(*entries, now, [&](execution& run) { entries->expire(run); });
    due.earliest = std::min(due.earliest, entries->upkeep.expiry.next_due());
    entries->settle_accounts(); // another partition may have asked it to evict
  }
  due.lacks_room = false; // or two partitions could ask each other for ever
  follow_up();
  if (handover_)
    handover_->proceed();
}

void primary::run_at_once(const wire::work& work, live_operation* live, outcome_at_once& made) {
  fresh_stamp stamp{*this};
  execution run{stamp};
  run.is_only_attempt = true;
  copy_.stores.execute(work, live, run);
  follow_up();
  if (run.failure)
    made.failure = std::move(run.failure);
  else if (!run.result.empty())
    made.result = run.result.view();
  made.next = run.next;
}

void primary::make_room(map_id map) {
  if (const auto held = copy_.stores.all().find(map); held != copy_.stores.all().end())
    held->second.of_map->settle_accounts();
  copy_.stores.agenda.lacks_room = false;
  evict();
}

void primary::poll_backups() {
  if (copy_.unconfirmed.is_empty())
    return;
  if (has_room()) {
    fresh_stamp now{*this};
    ship(execution{now}, {}, {}, true);
  }
  polled_ = copy_.unconfirmed.mark_asked();
}

void primary::evict() {
  auto& due = copy_.stores.agenda;
  fresh_stamp now{*this};
  const bool has_own = !due.overfull.empty();
  while (!due.overfull.empty() && has_room()) {
    const auto map = due.overfull.back();
    if (const auto held = copy_.stores.all().find(map); held != copy_.stores.all().end())
      maintain(*held->second.of_map, now, [&](execution& run) {
        if (const auto other = held->second.of_map->evict(run))
          copy_.host.ask_for_room(*other, map);
      });
    std::erase(due.overfull, map);
  }
  if (!due.overfull.empty())
    copy_.host.wake(due.partition, soon);
  if (const auto largest =
          std::exchange(due.lacks_room, false) && !has_own ? homes_.largest_cache() : nullptr)
    copy_.host.ask_for_room(largest->coldest_partition(), largest->id);
}

void primary::catch_up() {
  const auto& due = copy_.stores.agenda;
  auto& host = copy_.host;
  if (offloader_ && !offloader_->proceed())
    host.wake(due.partition, soon);
  evict();
  fresh_stamp now{*this};
  if (due.earliest < alarm_) {
    alarm_ = due.earliest;
    const auto least = has_room() ? timestamp::duration{} : soon;
    host.wake(due.partition, std::max(std::max(alarm_, now.time()) - now.time(), least));
  }
}

bool primary::has_room() const noexcept {
  if (handover_ && handover_->has_stopped_the_chain())
    return false;
  const auto& next = copy_.next();
  return !next || (!copy_.unconfirmed.is_full() && copy_.host.has_room_for(*next));
}

bool primary::is_registered(const wire::ticket& ticket) const {
  return copy_.records.knows(ticket) ||
         copy_.host.map()->is_registered(ticket.caller, ticket.registration);
}

bool primary::is_awaited(const wire::ticket& ticket) {
  return copy_.records.knows(ticket) &&
         copy_.records.admit(ticket) != retry_records::standing::stale;
}

void primary::turn_away(const wire::request& request) const {
  copy_.host.send(request.ticket.caller, wire::turned_away(request));
}

void primary::run(const wire::request& request, live_operation* live) {
  const auto& work = request.work;
  if (const auto copies = copy_.chain.members.size(); copies < request.min_copies)
    return fail(request.ticket, too_few_copies(copies, request.min_copies));
  const bool forwards = copy_.next().has_value();
  const auto style = forwards ? copy_.stores.style_of(work) : replication_style{};
  const bool ships =
      forwards && (style.ship_value || style.offload || divergent_.contains(work.processor));
  fresh_stamp stamp{*this};
  execution run{stamp};
  run.tracks = !is_alone();
  run.digests = forwards && !ships && !style.deterministic;
  if (work.shape == wire::shape::scan) // each slice of a list would read all its keys again
    if (const auto* type = find_processor(copy_.host.types(), work.processor))
      run.most_entries = copy_.host.slice_entries(*type);
  copy_.stores.execute(work, live, run);

  const auto given = answer_of(run, live != nullptr ? wire::verdict::kept : wire::verdict::done);
  const bool must_follow = forwards && run.has_changed();
  if (must_follow && (ships || run.must_ship))
    return static_cast<void>(ship(run, request.ticket, given, false, work));
  auto update = update_for(request.ticket, given);
  update.work = work;
  const bool asks_each = work.shape == wire::shape::survey || work.shape == wire::shape::checksum;
  if (must_follow || (asks_each && !run.failure)) {
    update.action = must_follow ? wire::action::run : wire::action::survey;
    update.digest = run.digest;
    update.seed = stamp.seed();
    update.journal_bytes = stamp.journal_bytes();
  } else if (run.has_read_time) { // which the next primary must not fall behind
    update.action = wire::action::run;
    update.work = {.shape = wire::shape::release};
  }
  enter(update, run);
  copy_.pass_on(update);
}

void primary::answer(const wire::ticket& ticket, const wire::answer& given) {
  auto update = update_for(ticket, given);
  fresh_stamp stamp{*this};
  enter(update, execution{stamp});
  copy_.pass_on(update);
}

void primary::fail(const wire::ticket& ticket, const error& why) {
  answer(ticket, {wire::verdict::failed, end_of_work, {to_bytes(why)}});
}

sequence primary::ship(const execution& run, const wire::ticket& ticket, const wire::answer& given,
                       bool confirm, const wire::work& work) {
  auto update = update_for(ticket, given);
  update.confirm = confirm;
  buffer values;
  if (copy_.next()) {
    snapshot shipped;
    run.for_each_change([&](map_id map, std::span<const position> places) {
      for (const auto place : places)
        shipped.add(copy_.stores, map, place);
    });
    oarchive{values} << shipped;
    update.action = wire::action::store;
    update.work = work;
    update.work.map = run.map;
    update.work.body = {values.view()};
  }
  enter(update, run);
  if (values.size() + given.bytes.bytes.size() > limits::frame_bytes - limits::kib)
    copy_.level_next(); // which goes in pieces
  else
    copy_.pass_on(update);
  return update.sequence;
}

wire::update primary::update_for(const wire::ticket& ticket, const wire::answer& given) {
  if (ticket.has_caller())
    copy_.records.keep(ticket, given);
  wire::update update;
  update.chain = copy_.id;
  update.epoch = copy_.chain.epoch;
  update.ticket = ticket;
  update.time = copy_.time;
  update.answer = given;
  return update;
}

void primary::enter(wire::update& update, const execution& run) {
  update.sequence = copy_.applied = successor(copy_.applied);
  // The values count too, as they would be sent to level a backup.
  auto bytes =
      std::max(update.work.body.bytes.size(), run.written) + update.answer.bytes.bytes.size();
  run.for_each_change([&](map_id map, std::span<const position> places) {
    if (handover_)
      handover_->note(map, places);
    if (offloader_)
      offloader_->note(map, places);
    if (copy_.next())
      update.confirm |=
          copy_.unconfirmed.add(update.sequence, std::exchange(bytes, 0), map, places);
  });
}

} // namespace partita::detail
