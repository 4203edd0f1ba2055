#include "partita/cluster/jobs/state_keeper.hpp"

#include "partita/processors/jobs/meta_supplier.hpp"

namespace partita::detail {
namespace {

std::uint64_t sink_for(job_id job) {
  return mix(std::to_underlying(job));
}

} // namespace

/// Each member sweeps every partition, so that this follows all of its own calls.
struct snapshot_sweeping {
  static void init(const processor_context& context) {
    const auto& host = insider::host(context);
    const auto send = host.open_vault();
    const auto body = to_bytes(wire::staging_tag{sink_for(context.job()), {}, {context.run()}});
    for (partition_id partition = 0; partition < context.table().size(); ++partition)
      send({host.planned, partition, wire::shape::settle, nullptr, 0, body,
            [report = insider::task(context).begin_call()](std::optional<error> failure,
                                                           const slice&) {
              report(failure && failure->code() == errc::member_lost ? std::move(failure)
                                                                     : std::nullopt);
            }});
  }
  void complete() {}
};

state_keeper::state_keeper(const job_host& host, const run_layout& layout, task_link& task,
                           std::function<call_report()> begin_store)
    : state_writer(layout.plan.table.size(), task.turn),
      plan_(layout.plan),
      task_(task),
      vault_(host.open_vault()),
      begin_store_(std::move(begin_store)) {}

bool state_keeper::save(std::uint32_t vertex, processor_step& step) {
  vertex_ = vertex;
  if (!step.snapshot(*this))
    return false;
  if (step.restores(false) || step.restores(true))
    keep_all();
  unawaited_ = 0;
  return true;
}

void state_keeper::keep(std::optional<partition_id> partition, std::string_view pieces) {
  constexpr std::size_t most_unawaited = 16 * limits::mib;
  auto tag = tag_for({plan_.run.number, task_.snapshot}, !partition);
  // A barrier is sent only once the snapshot before it counts.
  const auto restored = plan_.decided.committed;
  const auto before = task_.snapshot - 1;
  tag.spent_before =
      before == restored.number ? restored : wire::snapshot_id{plan_.run.number, before};
  unawaited_ += pieces.size();
  auto report = unawaited_ > most_unawaited ? task_.begin_call() : begin_store_();
  vault_({plan_.version, partition.value_or(0), wire::shape::stage, nullptr, 0,
          to_bytes(tag).append(pieces),
          [report = std::move(report)](std::optional<error> failure, const slice&) {
            report(std::move(failure));
          }});
}

bool state_keeper::restore(std::uint32_t vertex, processor_step& step,
                           std::span<const partition_id> own) {
  vertex_ = vertex;
  if (unread_.empty() && asked_.empty()) {
    for (const auto partition : step.restores(false) ? own : own.first(0))
      unread_.push_back({partition});
    if (step.restores(true))
      unread_.emplace_back();
  }
  if (!asked_.empty()) { // all have been answered, or the task would take no turn
    const auto [partition, found] = std::move(asked_.back());
    asked_.pop_back();
    for (iarchive in{found->bytes}; !in.at_end(); --task_.turn.budget)
      step.restore(in, !partition);
    if (found->next != end_of_work)
      unread_.push_back({partition, found});
  }
  if (asked_.empty())
    ask();
  return asked_.empty();
}

void state_keeper::ask() {
  constexpr std::size_t most_slices = 16;
  for (; !unread_.empty() && asked_.size() < most_slices; unread_.pop_back()) {
    const auto& next = asked_.emplace_back(unread_.back());
    vault_({plan_.version, next.partition.value_or(0), wire::shape::recall, nullptr,
            next.found->next, to_bytes(tag_for(plan_.decided.committed, !next.partition)),
            [into = next.found, report = task_.begin_call()](std::optional<error> failure,
                                                             slice answer) {
              *into = std::move(answer);
              report(std::move(failure));
            }});
  }
}

wire::staging_tag state_keeper::tag_for(wire::snapshot_id snapshot, bool is_shared) const {
  return {sink_for(plan_.run.job), snapshot, {}, 2 * vertex_ + (is_shared ? 1 : 0)};
}

wire::vertex state_sweeper() {
  return {"snapshots", pack_rule(on_each_member<snapshot_sweeping>().rule)};
}

} // namespace partita::detail
