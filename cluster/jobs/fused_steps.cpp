#include "partita/cluster/jobs/fused_steps.hpp"

#include <fmt/format.h>

namespace partita::detail {

fused_steps::fused_steps(const job_site& site, task_plan plan)
    : site_(site),
      plan_{plan.id, plan.layout, plan.commons, {}},
      link_(site.time),
      intake_(*plan_.layout, plan_.id.vertex, plan_.id.index, site.out, *plan_.commons),
      unfinished_(plan.parts.size()),
      doing_(plan_.id.vertex, "init") {
  for (auto& part : plan.parts) {
    auto* step = part.processor.get();
    const auto vertex = part.share->vertex;
    stages_.emplace(vertex, stage{std::move(part), step});
  }
}

void fused_steps::init(std::function<call_report()> begin_call,
                       std::function<call_report()> begin_store) {
  link_.begin_call = std::move(begin_call);
  connect();
  const auto& layout = *plan_.layout;
  const auto& first = stages_.at(plan_.id.vertex);
  is_source_due_ = first.open_edges.empty();
  if (layout.plan.vertices[plan_.id.vertex].stream.is_endless) {
    stream_ =
        std::make_unique<streaming>(layout, link_, is_source_due_ ? nullptr : &intake_.watermarks(),
                                    insider::host(first.part.context), std::move(begin_store));
    if (layout.plan.decided.committed.number != 0)
      add_for_all(duty::kind::restore);
  }
  for (auto& [vertex, each] : stages_) {
    doing_.first = vertex;
    auto& [share, context, processor] = each.part;
    each.open.emplace(
        std::move(processor),
        processor_context{context, *share, plan_.id.index - share->first_index, link_});
  }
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

void fused_steps::on(const wire::steer_job& order) {
  if (order.step == wire::steering::commit)
    add_for_all(duty::kind::commit, order.snapshot);
  else
    stream_->pilot.on(order);
}

bool fused_steps::has_work() const {
  const auto* pilot = stream_ ? &stream_->pilot : nullptr;
  const bool has_source_work = is_source_next() && (pilot == nullptr || pilot->may_read() ||
                                                    pilot->has_barrier() || pilot->is_to_finish());
  return (!duties_.empty() || intake_.next_edge() || has_source_work) &&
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
  if (duties_.empty())
    return is_source_next() ? step_source() : feed();
  const bool is_fulfilled = fulfil(duties_.front());
  if (is_fulfilled)
    duties_.pop_front();
  return is_fulfilled;
}

bool fused_steps::step_source() {
  if (stream_ && !stream_->pilot.is_to_finish())
    return read_stream();
  is_source_due_ = false;
  duties_.push_back({stream_ ? duty::kind::end : duty::kind::complete, plan_.id.vertex});
  return true;
}

bool fused_steps::read_stream() {
  auto& pilot = stream_->pilot;
  if (pilot.has_barrier())
    return begin(pilot.take_barrier()), true;
  if (!pilot.may_read())
    return false;
  auto& source = *stages_.at(plan_.id.vertex).step;
  const auto [emitted, calls] = std::pair{source.emitted(), calls_};
  doing_ = {plan_.id.vertex, "complete"};
  const bool has_ended = source.complete();
  begin(pilot.after({source.emitted() != emitted, calls_ != calls, has_ended}));
  return !duties_.empty();
}

bool fused_steps::feed() {
  const auto number = intake_.next_edge();
  if (!number)
    return false;
  const auto& edge = plan_.layout->plan.edges[*number];
  doing_ = {edge.to, "input"};
  turn_.is_input_timed = edge.is_timed;
  const auto fed = intake_.feed(*inlets_.at(*number));
  if (fed.has_ended_batch && plan_.layout->plan.vertices[edge.from].stream.is_endless)
    begin(stream_->pilot.after_batch(fed.barrier, intake_.next_edge().has_value()));
  if (fed.has_ended_edge)
    end_edge(edge);
  return true;
}

bool fused_steps::fulfil(duty next) {
  auto& own = stages_.at(next.vertex);
  switch (next.what) {
  case duty::kind::complete_edge:
    doing_ = {next.vertex, "complete_edge"};
    return own.step->complete_edge(next.number);
  case duty::kind::complete:
    doing_ = {next.vertex, "complete"};
    own.is_completing = true;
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
    return true;
  default:
    return own.is_completing || fulfil_in_stream(next);
  }
}

bool fused_steps::fulfil_in_stream(duty next) {
  const auto& own = stages_.at(next.vertex);
  switch (next.what) {
  case duty::kind::restore:
    doing_ = {next.vertex, "restore"};
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it has been initialized
    return stream_->keeper.restore(next.vertex, *own.step, own.open->context().partitions());
  case duty::kind::flush:
    doing_ = {next.vertex, "flush"};
    return own.step->flush();
  case duty::kind::on_watermark:
    doing_ = {next.vertex, "on_watermark"};
    return own.step->on_watermark(watermark_);
  case duty::kind::snapshot:
    doing_ = {next.vertex, "snapshot"};
    return stream_->keeper.save(next.vertex, *own.step);
  case duty::kind::commit:
    doing_ = {next.vertex, "commit"};
    return own.step->commit(next.number);
  default:
    return end_sweep(), true;
  }
}

void fused_steps::begin(const std::optional<sweep>& due) {
  if (!due)
    return;
  const auto& [mark, barrier] = stream_->current = *due;
  link_.must_drain = barrier != 0 || (mark && mark->state != wire::watermark::flow::active);
  const bool has_time_passed = mark && std::exchange(watermark_, mark->time) != mark->time;
  for (const auto vertex : plan_.layout->tasks.vertices_in(plan_.id.vertex)) {
    duties_.push_back({duty::kind::flush, vertex});
    if (has_time_passed)
      duties_.push_back({duty::kind::on_watermark, vertex});
    if (barrier != 0)
      duties_.push_back({duty::kind::snapshot, vertex});
  }
  duties_.push_back({duty::kind::end_sweep, plan_.id.vertex});
}

void fused_steps::end_sweep() {
  const auto [mark, barrier] = stream_->current;
  for (auto& [edge, way] : senders_) {
    if (mark && plan_.layout->plan.edges[edge].is_timed)
      way.set_watermark(*mark);
    if (barrier != 0)
      way.send_barrier(barrier);
  }
  if (barrier == 0)
    return;
  report_counts();
  auto& counts = saved_.emplace(wire::job_saved{plan_.id.run, barrier, {}}).counts;
  counts.resize(plan_.layout->plan.vertices.size());
  for (const auto& [vertex, each] : stages_)
    counts[vertex] = each.reported;
  link_.snapshot = barrier + 1;
}

void fused_steps::add_for_all(duty::kind what, std::uint64_t number) {
  for (const auto vertex : plan_.layout->tasks.vertices_in(plan_.id.vertex))
    duties_.push_back({what, vertex, number});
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
    const wire::tally now{received[vertex], each.step->emitted(),
                          each.open ? insider::late(each.open->context()) : 0};
    plan_.commons->add_to_counts(vertex, std::exchange(each.reported, now), now);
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
