#include "partita/cluster/jobs/intake.hpp"

namespace partita::detail {

intake::intake(const run_layout& layout, std::uint32_t task, std::uint32_t consumer, post& out,
               commons& account)
    : layout_(layout), out_(out), account_(account) {
  for (const auto& edges : layout.tasks.phases_of(task)) {
    auto& added = phases_.emplace_back(phase{edges.size(), {}});
    for (const auto number : edges) {
      const auto& edge = layout.plan.edges[number];
      const auto producers = layout.producers_of(edge, consumer);
      const auto& from = by_edge_[number] = {
          phases_.size() - 1, std::max<std::size_t>(producers, 1),
          edge.is_buffered || producers == 0, layout.plan.vertices[edge.from].stream.is_endless};
      if (from.is_stream)
        streams_.expect(from.producers);
      if (producers == 0) // the edge ends all the same
        added.batches.push_back({layout.plan.run, {.edge = number}, true, 0, {}});
    }
  }
}

void intake::on(wire::batch batch) {
  const auto& from = by_edge_.at(batch.channel.edge);
  account_.hold(batch.items.size());
  if (from.is_answered_early)
    give_credit(batch);
  streams_.queue_for(batch, phases_[from.phase].batches).push_back(std::move(batch));
}

std::optional<std::uint32_t> intake::next_edge() const {
  if (is_over() || phases_[phase_].batches.empty())
    return std::nullopt;
  return phases_[phase_].batches.front().channel.edge;
}

intake::progress intake::feed(any_outbox& inlet) {
  auto& now = phases_[phase_];
  const auto& batch = now.batches.front();
  const auto rest = std::string_view{batch.items}.substr(offset_);
  offset_ = batch.items.size() - (rest.empty() ? 0 : inlet.feed(rest).size());
  if (offset_ != batch.items.size())
    return {};
  auto& from = by_edge_.at(batch.channel.edge);
  const bool has_ended = batch.is_last && --from.producers == 0;
  account_.release(batch.items.size());
  if (!from.is_answered_early)
    give_credit(batch);
  offset_ = 0;
  const auto fed = std::move(now.batches.front());
  now.batches.pop_front();
  const auto barrier = from.is_stream ? streams_.pass(fed, now.batches) : 0;
  if (has_ended && --now.open_edges == 0)
    ++phase_;
  return {true, has_ended, barrier};
}

void intake::give_credit(const wire::batch& batch) const {
  out_.send(layout_.host_of(batch.channel.from_task, batch.channel.from),
            wire::credit{batch.run, batch.channel});
}

} // namespace partita::detail
