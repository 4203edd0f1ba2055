#include "partita/cluster/replication/primary.hpp"

namespace partita::detail {

/// Reads the clock and rolls the dice when first asked, which it seldom is.
class primary::fresh_stamp final : public stamp {
public:
  explicit fresh_stamp(primary& owner) : owner_(owner) {}

  timestamp time() override {
    auto& copy = owner_.copy_;
    if (!std::exchange(has_time_, true))
      copy.time = std::max(copy.time, copy.host.wall_time());
    return copy.time;
  }

  std::uint64_t seed() override {
    if (!seed_)
      seed_ = owner_.dice_.roll();
    return *seed_;
  }

private:
  primary& owner_;
  bool has_time_ = false;
  std::optional<std::uint64_t> seed_;
};

namespace {

wire::update update_for(const wire::request& request, const wire::answer& answer) {
  wire::update update;
  update.chain = request.chain;
  update.epoch = request.epoch;
  update.ticket = request.ticket;
  update.work = request.work;
  update.answer = answer;
  return update;
}

} // namespace

void primary::on(const wire::request& request, live_operation* live) {
  if (request.epoch != copy_.chain.epoch || !has_room())
    return turn_away(request);
  switch (copy_.records.admit(request.ticket)) {
  case retry_records::standing::next:
    return run(request, live);
  case retry_records::standing::repeated: {
    auto update = update_for(request, copy_.records.recall(request.ticket));
    return send(update, {});
  }
  case retry_records::standing::early:
    return turn_away(request);
  case retry_records::standing::stale:
    return;
  }
}

void primary::on(const wire::confirmation& confirmation) {
  if (confirmation.epoch == copy_.chain.epoch)
    window_.confirm(confirmation.sequence);
}

void primary::on(const wire::divergence& divergence) {
  if (divergence.epoch != copy_.chain.epoch)
    return;
  divergent_.insert(divergence.processor);
  copy_.host.report(divergence);

  const auto changed = window_.changed_since(divergence.sequence);
  buffer values;
  for (auto at = changed.begin(); at != changed.end(); ++at) {
    const auto [map, place] = *at;
    const auto type = copy_.stores.type_of(map);
    copy_.stores.open(map, type).save(place, values);
    const bool last = std::next(at) == changed.end();
    if (last || std::next(at)->first != map || values.size() >= limits::slice_bytes) {
      copy_.host.send(
          divergence.backup,
          wire::repair{
              copy_.id, divergence.epoch, copy_.applied, map, type, {values.view()}, last});
      values.truncate(0);
    }
  }
}

std::optional<error> primary::run_at_once(const wire::work& work, live_operation& live) {
  fresh_stamp stamp{*this};
  execution run{role::sole_copy, stamp};
  copy_.stores.execute(work, &live, run);
  return std::move(run.failure);
}

bool primary::has_room() const noexcept {
  return copy_.chain.is_sole_copy() ||
         (!window_.is_full() && copy_.host.has_room_for(copy_.chain.members[1]));
}

void primary::run(const wire::request& request, live_operation* live) {
  const auto& work = request.work;
  const bool alone = copy_.chain.is_sole_copy();
  const auto style = alone ? replication_style{} : copy_.stores.style_of(work);
  const bool ships = style.ship_value || divergent_.contains(work.processor);
  fresh_stamp stamp{*this};
  execution run{alone ? role::sole_copy : role::primary, stamp};
  run.digests = !alone && !ships && !style.deterministic;
  copy_.stores.execute(work, live, run);

  auto update = update_for(
      request, answer_of(run, live != nullptr ? wire::verdict::kept : wire::verdict::done));
  copy_.records.keep(request.ticket, update.answer);
  buffer values;
  if (run.changed.empty()) {
    const bool surveys = work.shape == wire::shape::survey && !run.failure;
    update.action = surveys ? wire::action::survey : wire::action::pass;
  } else if (ships || run.is_torn) {
    for (const auto place : run.changed)
      copy_.stores.open(work.map, work.store).save(place, values);
    update.action = wire::action::store;
    update.work.body = {values.view()};
  } else {
    update.action = wire::action::run;
    update.digest = run.digest;
  }
  if (update.action != wire::action::pass) {
    update.time = copy_.time;
    update.seed = stamp.seed();
  }
  send(update, {run.changed.data(), run.changed.size()});
}

void primary::send(wire::update& update, std::span<const position> changed) {
  update.sequence = copy_.applied = successor(copy_.applied);
  if (!copy_.chain.is_sole_copy()) {
    const auto bytes = update.work.body.bytes.size() + update.answer.bytes.bytes.size();
    update.confirm = window_.add(update.sequence, bytes, update.work.map, changed);
  }
  copy_.pass_on(update);
}

void primary::turn_away(const wire::request& request) const {
  copy_.host.send(request.ticket.caller, wire::turned_away(request));
}

} // namespace partita::detail
