#include "partita/processors/connectors/map_writer.hpp"

namespace partita::detail {
namespace {

wire::staging_tag tag_of(const job_context& sink, wire::snapshot_id snapshot) {
  return {hash_bytes(sink.vertex(), static_cast<std::uint64_t>(sink.job())), snapshot};
}

/// For applying up to that snapshot. All else of the earlier runs is dropped.
wire::staging_tag settlement_of(const job_context& sink, wire::snapshot_id snapshot) {
  auto tag = tag_of(sink, snapshot);
  return tag.spent_before = {sink.run()}, tag;
}

} // namespace

staged_writes::staged_writes() = default;
staged_writes::staged_writes(staged_writes&&) noexcept = default;
staged_writes::~staged_writes() = default;

void staged_writes::open(std::unique_ptr<any_job_map> map, const processor_type& processor) {
  map_ = std::move(map);
  processor_ = &processor;
  piles_ = std::vector<buffer>(map_->context.table().size());
}

void staged_writes::complete() {
  for (partition_id partition = 0; partition < piles_.size(); ++partition)
    if (!piles_[partition].empty())
      stage(partition);
  bytes_ = 0;
}

void staged_writes::commit(std::uint64_t snapshot) {
  const auto& context = map_->context;
  const auto body = to_bytes(settlement_of(context, {context.run(), snapshot}));
  for (; !staged_.empty() && staged_.begin()->first <= snapshot; staged_.erase(staged_.begin())) {
    for (const auto& [partition, bytes] : staged_.begin()->second) {
      map_->ask(processor_, partition, wire::shape::settle, 0, body);
      context.release(bytes);
    }
  }
}

void staged_writes::write_tag(buffer& pile) const {
  const auto& context = map_->context;
  oarchive{pile} << tag_of(context, {context.run(), context.snapshot()});
}

void staged_writes::stage(partition_id partition) {
  auto& pile = piles_[partition];
  map_->context.hold(pile.size());
  staged_[map_->context.snapshot()][partition] += pile.size();
  map_->ask(processor_, partition, wire::shape::stage, 0, pile.view());
  pile.reset(32 * limits::kib);
}

void settle_writes(const any_job_map& map, const processor_type& processor) {
  const auto& context = map.context;
  const wire::snapshot_id committed{context.committed_run().value_or(0),
                                    context.committed_snapshot()};
  const bool has_failed = context.has_failed();
  auto tag = settlement_of(context, committed);
  tag.is_lenient = has_failed ? 1 : 0;
  const auto on_end = [has_failed](const std::optional<error>& failure, const slice& /*none*/) {
    return has_failed && failure && failure->code() != errc::member_lost ? std::nullopt : failure;
  };
  const auto settle = [&, body = to_bytes(tag)](partition_id partition) {
    map.call(&processor, partition, wire::shape::settle, 0, body, on_end);
  };
  // A run that was cut short may have writes under way. Each member's calls follow its own.
  if (committed == wire::snapshot_id{1, wire::snapshot_id::all})
    std::ranges::for_each(context.partitions(), settle);
  else
    for (partition_id partition = 0; partition < context.table().size(); ++partition)
      settle(partition);
}

} // namespace partita::detail
