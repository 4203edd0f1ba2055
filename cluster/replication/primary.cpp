#include "partita/cluster/replication/primary.hpp"

#include <fmt/format.h>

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
  if (!has_room() || !is_registered(request.ticket))
    return turn_away(request);
  switch (copy_.records.admit(request.ticket)) {
  case retry_records::standing::next:
    return run(request, live);
  case retry_records::standing::repeated: {
    auto update = update_for(request, copy_.records.recall(request.ticket));
    fresh_stamp stamp{*this};
    return send(update, execution{stamp});
  }
  case retry_records::standing::early:
    return turn_away(request);
  case retry_records::standing::stale:
    return;
  }
}

void primary::on(const wire::confirmation& /*confirmation*/) {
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

void primary::on_new_epoch() {
  handover_ = copy_.chain.target.empty() ? nullptr : std::make_unique<handover>(copy_);
}

void primary::on_link_up(member_id peer) {
  if (handover_)
    handover_->on_link_up(peer);
}

std::optional<error> primary::run_at_once(const wire::work& work, live_operation& live) {
  fresh_stamp stamp{*this};
  execution run{stamp};
  copy_.stores.execute(work, &live, run);
  return std::move(run.failure);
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

void primary::execute(const wire::request& request, live_operation* live, execution& run) {
  const auto copies = copy_.chain.members.size();
  if (copies >= request.min_copies)
    return copy_.stores.execute(request.work, live, run);
  run.failure = error{errc::too_few_copies,
                      fmt::format("the partition has {} of the {} copies that the map's min_copies "
                                  "asks for; start a member, or wait for the repair",
                                  copies, request.min_copies)};
}

void primary::run(const wire::request& request, live_operation* live) {
  const auto& work = request.work;
  const bool forwards = copy_.next().has_value();
  const auto style = forwards ? copy_.stores.style_of(work) : replication_style{};
  const bool ships = forwards && (style.ship_value || divergent_.contains(work.processor));
  fresh_stamp stamp{*this};
  execution run{stamp};
  run.tracks = !is_alone();
  run.digests = forwards && !ships && !style.deterministic;
  execute(request, live, run);

  auto update = update_for(
      request, answer_of(run, live != nullptr ? wire::verdict::kept : wire::verdict::done));
  copy_.records.keep(request.ticket, update.answer);
  buffer values;
  if (!run.has_changed() || !forwards) {
    const bool surveys = work.shape == wire::shape::survey && !run.failure;
    update.action = surveys ? wire::action::survey : wire::action::pass;
  } else if (ships || run.is_torn) {
    snapshot shipped;
    for_each_change(work.map, run, [&](map_id map, std::span<const position> places) {
      for (const auto place : places)
        shipped.add(copy_.stores, map, place);
    });
    oarchive{values} << shipped;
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
  send(update, run);
}

void primary::send(wire::update& update, const execution& run) {
  update.sequence = copy_.applied = successor(copy_.applied);
  // The values count too, as they would be sent to level a backup.
  auto bytes =
      std::max(update.work.body.bytes.size(), run.written) + update.answer.bytes.bytes.size();
  for_each_change(update.work.map, run, [&](map_id map, std::span<const position> places) {
    if (handover_)
      handover_->note(map, places);
    if (copy_.next())
      update.confirm |=
          copy_.unconfirmed.add(update.sequence, std::exchange(bytes, 0), map, places);
  });
  copy_.pass_on(update);
}

void primary::turn_away(const wire::request& request) const {
  copy_.host.send(request.ticket.caller, wire::turned_away(request));
}

} // namespace partita::detail
