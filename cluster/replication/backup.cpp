#include "partita/cluster/replication/backup.hpp"

namespace partita::detail {
namespace {

class forwarded_stamp final : public stamp {
public:
  explicit forwarded_stamp(const wire::update& update) : update_(update) {}

  timestamp time() override { return update_.time; }
  std::uint64_t seed() override { return update_.seed; }
  std::uint32_t journal_bytes() override { return update_.journal_bytes; }

private:
  const wire::update& update_;
};

} // namespace

void backup::on(const wire::update& update) {
  if (update.sequence != successor(copy_.applied))
    return;
  if (auto cause = apply(update)) {
    const wire::divergence stuck{copy_.id, update.epoch, copy_.host.self(), update.work.processor,
                                 std::move(*cause)};
    for (auto before = copy_.chain.members.begin(); *before != stuck.backup; ++before)
      copy_.host.send(*before, stuck);
    return;
  }
  copy_.applied = update.sequence;
  copy_.time = std::max(copy_.time, update.time);
  if (update.ticket.has_caller()) {
    copy_.records.admit(update.ticket);
    copy_.records.keep(update.ticket, update.answer);
  }
  tell_of_crowding();
  if (update.action == wire::action::survey)
    survey(update);
  else
    copy_.pass_on(update);
}

void backup::on(const wire::transfer& piece) {
  auto whole = reader_.add(piece);
  if (!whole || !whole->level || whole->level->applied < copy_.applied)
    return;
  copy_.load(std::move(*whole));
  copy_.level_next();
}

std::optional<std::string> backup::apply(const wire::update& update) {
  const auto& work = update.work;
  const auto keep = [&](map_id map, std::span<const position> changed) {
    if (copy_.next())
      copy_.unconfirmed.add(update.sequence, 0, map, changed);
  };
  if (update.action == wire::action::store) {
    for (const auto& [where, values] : from_bytes<snapshot>(work.body.bytes).values)
      keep(where.first, copy_.stores.load(where.first, where.second, values));
    return keep({}, {}), std::nullopt;
  }
  const bool is_a_jobs = work.shape == wire::shape::stage || work.shape == wire::shape::settle;
  if (update.action != wire::action::run || (!is_a_jobs && copy_.stores.is_destroyed(work.map)))
    return keep({}, {}), std::nullopt;

  forwarded_stamp stamp{update};
  execution run{stamp};
  run.is_backup = true;
  run.tracks = copy_.next().has_value();
  run.digests = !copy_.stores.style_of(work).deterministic;
  run.expected_digest = update.digest;
  run.next = update.answer.next;
  copy_.stores.execute(work, nullptr, run);
  if (run.digest == update.digest)
    return run.for_each_change(keep), std::nullopt;
  return run.failure ? run.failure->what() : "it gave another value";
}

void backup::tell_of_crowding() {
  // Members that fill up together never come so far, as their primaries refuse first.
  constexpr double tolerance = 1.25;
  const bool is_crowded = memory_.is_past(tolerance);
  if (std::exchange(has_told_crowded_, is_crowded) != is_crowded)
    copy_.host.send(copy_.chain.primary(),
                    wire::crowding{copy_.id, copy_.chain.epoch, copy_.host.self(), is_crowded});
}

void backup::survey(wire::update update) {
  forwarded_stamp stamp{update};
  execution run{stamp};
  run.is_backup = update.work.shape == wire::shape::checksum; // whose slice the primary has cut
  run.next = update.answer.next;
  run.result.append(update.answer.bytes.bytes);
  copy_.stores.execute(update.work, nullptr, run);
  if (!run.failure && run.result.size() > 2 * limits::value_bytes)
    run.failure = error{errc::too_large, "the copies are too large to be read together"};
  if (run.failure)
    update.action = wire::action::pass;
  update.answer = answer_of(run, wire::verdict::done);
  copy_.pass_on(update);
}

void newcomer::on(const wire::transfer& piece) {
  auto whole = reader_.add(piece);
  // The primary sends a snapshot only once the one before has arrived, or else starts again.
  if (!whole || piece.round <= round_)
    return;
  round_ = piece.round;
  copy_.load(std::move(*whole));
  copy_.host.send(copy_.chain.primary(),
                  wire::receipt{copy_.id, piece.epoch, round_, copy_.host.self()});
}

} // namespace partita::detail
