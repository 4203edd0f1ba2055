#include "partita/cluster/jobs/fused_steps.hpp"

#include <fmt/format.h>

namespace partita::detail {

fused_steps::fused_steps(const job_site& site, task_plan plan)
    : site_(site),
      plan_{plan.id, plan.layout, plan.commons, {}},
      intake_(*plan_.layout, plan_.id.vertex, plan_.id.index, site.out, *plan_.commons),
      unfinished_(plan.parts.size()),
      doing_(plan_.id.vertex, "init") {
  for (auto& part : plan.parts) {
    auto* step = part.processor.get();
    const auto vertex = part.share->vertex;
    stages_.emplace(vertex, stage{std::move(part), step});
  }
}

void fused_steps::init(const std::function<call_report()>& begin_call) {
  connect();
  for (auto& [vertex, each] : stages_) {
    doing_.first = vertex;
    auto& [share, context, processor] = each.part;
    each.open.emplace(
        std::move(processor),
        processor_context{context, *share, plan_.id.index - share->first_index, begin_call});
  }
  is_source_due_ = stages_.at(plan_.id.vertex).open_edges.empty();
}

void fused_steps::connect() {
  const auto& edges = plan_.layout->plan.edges;
  for (std::uint32_t number = 0; number < edges.size(); ++number) {
    const auto& edge = edges[number];
    if (const auto to = stages_.find(edge.to); to != stages_.end()) {
      doing_.first = edge.to;
      inlets_[number] = to->second.step->open_input(edge.input, turn_, edge.to);
      ++to->second.open_edges[edge.input];
    }
    if (const auto from = stages_.find(edge.from); from != stages_.end())
      from->second.edges_out.push_back(number);
  }
  for (const auto& [vertex, each] : stages_) {
    doing_.first = vertex;
    std::vector<any_outbox*> targets;
    for (const auto number : each.edges_out) {
      if (edges[number].is_fused()) {
        targets.push_back(inlets_.at(number).get());
        continue;
      }
      const sender::setup way{*plan_.layout, number, plan_.id.index,
                              site_.out,     turn_,  *plan_.commons};
      writers_.push_back(unpack<edge_step>(site_.types, edges[number].writer)
                             ->open(turn_, senders_.try_emplace(number, way).first->second));
      targets.push_back(writers_.back().get());
    }
    each.step->connect(targets, turn_);
  }
}

void fused_steps::on(wire::batch batch) {
  doing_ = {plan_.layout->plan.edges.at(batch.channel.edge).to, "input"};
  intake_.on(std::move(batch));
}

void fused_steps::on(const wire::credit& credit) {
  doing_ = {plan_.layout->plan.edges.at(credit.channel.edge).from, "output"};
  auto& way = senders_.at(credit.channel.edge);
  way.on(credit);
  if (!has_work())
    way.feed_the_idle();
}

bool fused_steps::has_work() const {
  return (!duties_.empty() || intake_.next_edge() || (is_source_due_ && intake_.is_over())) &&
         std::ranges::none_of(senders_,
                              [](const auto& each) { return each.second.is_backed_up(); });
}

bool fused_steps::take_turn(std::int64_t budget) {
  turn_.budget = budget;
  while (turn_.budget > 0 && step()) {
  }
  for (auto& each : senders_)
    each.second.feed_the_idle();
  report_counts();
  return turn_.budget <= 0;
}

bool fused_steps::is_done() const {
  return unfinished_ == 0 &&
         std::ranges::all_of(senders_, [](const auto& each) { return each.second.is_drained(); });
}

bool fused_steps::step() {
  if (is_source_due_ && duties_.empty() && intake_.is_over()) {
    is_source_due_ = false;
    duties_.push_back({duty::kind::complete, plan_.id.vertex});
  }
  if (!duties_.empty()) {
    const bool is_fulfilled = fulfil(duties_.front());
    if (is_fulfilled)
      duties_.pop_front();
    return is_fulfilled;
  }
  const auto number = intake_.next_edge();
  if (!number)
    return false;
  const auto& edge = plan_.layout->plan.edges[*number];
  doing_ = {edge.to, "input"};
  if (intake_.feed(*inlets_.at(*number)))
    end_edge(edge);
  return true;
}

bool fused_steps::fulfil(duty next) {
  const auto& own = stages_.at(next.vertex);
  switch (next.what) {
  case duty::kind::complete_edge:
    doing_ = {next.vertex, "complete_edge"};
    return own.step->complete_edge(next.input);
  case duty::kind::complete:
    doing_ = {next.vertex, "complete"};
    if (!own.step->complete())
      return false;
    duties_.push_back({duty::kind::end, next.vertex}); // after the calls that it waits for
    return true;
  case duty::kind::end:
    for (const auto number : own.edges_out) {
      if (const auto& edge = plan_.layout->plan.edges[number]; edge.is_fused())
        end_edge(edge);
      else
        senders_.at(number).finish();
    }
    --unfinished_;
  }
  return true;
}

void fused_steps::end_edge(const wire::edge& edge) {
  auto& open = stages_.at(edge.to).open_edges;
  if (--open.at(edge.input) != 0)
    return;
  open.erase(edge.input);
  duties_.push_back({duty::kind::complete_edge, edge.to, edge.input});
  if (open.empty())
    duties_.push_back({duty::kind::complete, edge.to});
}

void fused_steps::report_counts() {
  std::map<std::uint32_t, std::uint64_t> received;
  for (const auto& [number, inlet] : inlets_)
    received[plan_.layout->plan.edges[number].to] += inlet->pushed();
  for (auto& [vertex, each] : stages_) {
    const wire::tally now{received[vertex], each.step->emitted()};
    const auto before = std::exchange(each.reported, now);
    plan_.commons->add_to_counts(vertex,
                                 {now.received - before.received, now.emitted - before.emitted});
  }
}

error fused_steps::describe_failure() const {
  const auto& culprit = stages_.at(turn_.culprit.value_or(doing_.first)).part;
  return step_failure(
      culprit.share->name, culprit.context.member(),
      fmt::format("processor {}'s {}", plan_.id.index, turn_.culprit ? "process" : doing_.second));
}

void fused_steps::close(std::optional<error>& failure) {
  for (auto& [vertex, each] : stages_) {
    if (each.open)
      each.open->close(fmt::format("processor {}'s close", plan_.id.index), failure);
    each.part.processor.reset();
  }
}

} // namespace partita::detail
