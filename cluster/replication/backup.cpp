#include "partita/cluster/replication/backup.hpp"

namespace partita::detail {
namespace {

class forwarded_stamp final : public stamp {
public:
  explicit forwarded_stamp(const wire::update& update) : update_(update) {}

  timestamp time() override { return update_.time; }
  std::uint64_t seed() override { return update_.seed; }

private:
  const wire::update& update_;
};

} // namespace

void backup::on(const wire::update& update) {
  const auto queued = stop_ ? stop_->updates.size() : 0;
  if (update.epoch != copy_.chain.epoch ||
      steps_between(copy_.applied, update.sequence) != queued + 1)
    return;
  if (!stop_) {
    auto cause = apply(update);
    if (!cause)
      return accept(update);
    stop_ = std::make_unique<stop>();
    copy_.host.send(copy_.chain.primary(),
                    wire::divergence{copy_.id, update.epoch, update.sequence, copy_.host.self(),
                                     update.work.processor, std::move(*cause)});
  }
  stop_->updates.push_back(to_bytes(update));
  resume_if_repaired();
}

void backup::on(const wire::repair& repair) {
  if (repair.epoch != copy_.chain.epoch || !stop_)
    return;
  stop_->repairs.push_back(to_bytes(repair));
  if (repair.last)
    stop_->as_of = repair.as_of;
  resume_if_repaired();
}

std::optional<std::string> backup::apply(const wire::update& update) {
  const auto& work = update.work;
  if (update.action == wire::action::store)
    copy_.stores.open(work.map, work.store).load(work.body.bytes);
  if (update.action != wire::action::run)
    return std::nullopt;

  forwarded_stamp stamp{update};
  execution run{role::backup, stamp};
  run.digests = !copy_.stores.style_of(work).deterministic;
  run.expected_digest = update.digest;
  run.next = update.answer.next;
  copy_.stores.execute(work, nullptr, run);
  if (run.digest == update.digest)
    return std::nullopt;
  return run.failure ? run.failure->what() : "it gave another value";
}

void backup::accept(const wire::update& update) {
  copy_.applied = update.sequence;
  copy_.time = std::max(copy_.time, update.time);
  if (copy_.records.admit(update.ticket) == retry_records::standing::next)
    copy_.records.keep(update.ticket, update.answer);
  if (update.action == wire::action::survey)
    survey(update);
  else
    copy_.pass_on(update);
}

void backup::survey(wire::update update) {
  forwarded_stamp stamp{update};
  execution run{role::sole_copy, stamp};
  run.result.append(update.answer.bytes.bytes);
  copy_.stores.execute(update.work, nullptr, run);
  if (!run.failure && run.result.size() > 2 * limits::value_bytes)
    run.failure = error{errc::too_large, "the copies are too large to be read together"};
  if (run.failure)
    update.action = wire::action::pass;
  update.answer = answer_of(run, wire::verdict::done);
  copy_.pass_on(update);
}

void backup::resume_if_repaired() {
  const auto as_of = stop_->as_of;
  if (!as_of || steps_between(copy_.applied, *as_of) > stop_->updates.size())
    return;
  const auto ended = std::move(stop_);
  for (const auto& bytes : ended->repairs) {
    const auto repair = from_bytes<wire::repair>(bytes);
    copy_.stores.open(repair.map, repair.store).load(repair.values.bytes);
  }
  for (const auto& bytes : ended->updates) {
    const auto update = from_bytes<wire::update>(bytes);
    if (update.sequence <= *as_of)
      accept(update);
    else
      on(update);
  }
}

} // namespace partita::detail
