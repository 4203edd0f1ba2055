#include "partita/cluster/jobs/job_run.hpp"

#include "partita/cluster/jobs/state_keeper.hpp"
#include "partita/processors/jobs/blueprint.hpp"
#include "partita/processors/jobs/task_graph.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

wire::graph graph_of(const job_record& record, const cluster_map& map) {
  auto whole = from_bytes<wire::graph>(record.graph);
  if (!map.is_present(record.submitter))
    std::erase_if(whole.edges, [](const wire::edge& edge) { return edge.is_output(); });
  if (record.is_at_work())
    return check_graph(whole), whole;
  wire::graph settlers;
  for (auto& vertex : whole.vertices)
    if (vertex.settler)
      settlers.vertices.push_back({std::move(vertex.name), std::move(*vertex.settler)});
  if (record.stream && record.report.status > job_status::suspended)
    settlers.vertices.push_back(state_sweeper());
  return settlers;
}

/// Whether a partition that keeps snapshots has started again empty after that version.
bool has_reset_since(const cluster_map& map, epoch version) {
  return std::ranges::any_of(map.chains.at({}),
                             [&](const chain& each) { return each.born > version; });
}

} // namespace

job_run::job_run(const job_site& site, const job_record& record, map_version map,
                 std::size_t default_parallelism, dice& chance)
    : site_(site),
      id_{record.report.id, record.run},
      map_(std::move(map)),
      default_parallelism_(default_parallelism),
      dice_(chance.roll()) {
  try {
    const auto graph = graph_of(record, *map_);
    if (record.stream && record.is_at_work()) {
      const auto& latest = record.stream->latest;
      if (latest.id.number != 0 && has_reset_since(*map_, latest.planned))
        throw error{errc::partition_lost,
                    "a partition that had some of its snapshot has been reset"};
      snapshots_.emplace(id_, map_->version, latest);
    }
    if (std::ranges::any_of(graph.edges, &wire::edge::is_output))
      submitter_ = record.submitter;
    wire::run_plan plan{id_,
                        map_->version,
                        map_->table(),
                        {},
                        graph.edges,
                        submitter_,
                        record.options.memory_limit,
                        record.decision()};
    const auto host = site_.host_for(plan);
    const task_graph tasks{graph.vertices.size(), graph.edges};
    plan.vertices.resize(graph.vertices.size());
    supplier_table suppliers(graph.vertices.size());
    for (std::uint32_t task = 0; task < graph.vertices.size(); ++task)
      for (const auto vertex : tasks.vertices_in(task))
        place(host, graph.vertices[vertex], vertex != task ? &plan.vertices[task] : nullptr,
              plan.vertices[vertex], suppliers[vertex]);
    deploy(plan, std::move(suppliers));
  } catch (...) {
    failure_ = current_error(errc::job_failed);
  }
}

void job_run::place(const job_host& host, const wire::vertex& vertex,
                    const wire::placement* fused_to, wire::placement& where,
                    std::vector<std::optional<wire::parcel>>& suppliers) {
  std::string_view doing = "reading the meta-supplier";
  try {
    auto meta = unpack<meta_step>(site_.types, vertex.meta_supplier);
    doing = "the meta-supplier's init";
    const auto preferred = meta->preferred_local_parallelism().value_or(default_parallelism_);
    where = {
        vertex.name,
        fused_to != nullptr
            ? fused_to->local_parallelism
            : checked_parallelism(vertex.local_parallelism ? *vertex.local_parallelism : preferred),
        {},
        vertex.stream};
    metas_.emplace_back(std::move(meta),
                        meta_context{host, vertex.name, where.local_parallelism, dice_.roll()});
    doing = "the meta-supplier's get";
    suppliers = metas_.back()->get(host.table->members());
    for (std::uint32_t index = 0; index < suppliers.size(); ++index)
      if (suppliers[index])
        where.members.push_back(index);
    if (fused_to != nullptr && !std::ranges::includes(where.members, fused_to->members))
      throw error{errc::invalid_argument, "it is fused to " + in_quotes(fused_to->name) +
                                              ", and must run on every member on which that does"};
    if (fused_to != nullptr)
      where.members = fused_to->members;
  } catch (...) {
    throw step_failure(vertex.name, host.self, doing);
  }
}

void job_run::deploy(const wire::run_plan& plan, supplier_table suppliers) {
  for (const auto& edge : plan.edges)
    if (!edge.is_output() && plan.vertices[edge.to].members.empty())
      refuse_vertex(plan.vertices[edge.to].name,
                    "has an edge to it, and no processor on any member");
  std::map<member_id, wire::message> deployments;
  for (const auto& who : plan.table.members()) {
    wire::deploy_job own{plan, std::vector<std::optional<wire::parcel>>(suppliers.size())};
    std::size_t processors = 0;
    for (std::size_t vertex = 0; vertex < suppliers.size(); ++vertex) {
      if (std::ranges::binary_search(plan.vertices[vertex].members, who.index)) {
        own.suppliers[vertex] = std::move(suppliers[vertex][who.index]);
        processors += plan.vertices[vertex].local_parallelism;
      }
    }
    if (processors > limits::job_processors)
      throw error{errc::too_large,
                  fmt::format("the job has {} processors on {}, and the limit is {}", processors,
                              to_string(who), limits::job_processors)};
    check_size("share of " + to_string(who), serialized_size(own), 2 * limits::value_bytes);
    if (processors != 0)
      deployments.emplace(who.id, std::move(own));
  }
  for (const auto& [who, deployment] : deployments) {
    deploying_.insert(who);
    busy_.insert(who);
    site_.out.send(who, deployment);
  }
}

void job_run::on(member_id from, const wire::job_deployed& /*deployed*/) {
  if (deploying_.erase(from) == 0 || !deploying_.empty() || failure_)
    return;
  steer(); // the first barrier goes before any item
  tell_all(wire::start_job{id_});
}

void job_run::on(member_id from, const wire::job_progress& progress) {
  counts_[from] = progress.counts;
  if (snapshots_ && progress.is_exhausted)
    snapshots_->on_exhausted(from);
}

void job_run::on(member_id from, const wire::job_saved& saved) {
  if (snapshots_)
    snapshots_->on(from, saved);
}

std::optional<snapshot_taken> job_run::steer() {
  if (!snapshots_ || !deploying_.empty() || failure_)
    return std::nullopt;
  auto& rounds = *snapshots_;
  while (const auto order = rounds.next_order(busy_))
    tell_all(*order);
  if (rounds.is_wound_down())
    fail(lost_during_job("the run"));
  return rounds.next_record(busy_);
}

bool job_run::is_misplaced(const cluster_map& map) const {
  return !map.has_moves() && !std::ranges::equal(map.chains.at({}), map_->chains.at({}), {},
                                                 &chain::primary, &chain::primary);
}

void job_run::tell_all(const wire::message& what) const {
  for (const auto who : busy_)
    site_.out.send(who, what);
}

void job_run::on(member_id from, const wire::job_closed& closed) {
  if (busy_.erase(from) == 0)
    return;
  counts_[from] = closed.counts;
  if (closed.failure)
    fail(*closed.failure);
}

void job_run::on_lost(member_id who) {
  if (busy_.contains(who) || submitter_ == who)
    fail(lost_during_job(map_->name_of(who))); // it is told too, in case only its link was lost
  busy_.erase(who);
}

void job_run::follow(const cluster_map& map) {
  for (const auto& node : map_->nodes)
    if (!map.has_stayed(node.who.id, map_->version))
      on_lost(node.who.id);
  if (snapshots_ && has_reset_since(map, map_->version))
    fail(lost_during_job("a partition"));
  if (snapshots_ && is_misplaced(map))
    snapshots_->wind_down();
}

void job_run::fail(error why) {
  if (failure_)
    return;
  failure_ = std::move(why);
  tell_all(wire::abort_job{id_});
}

std::vector<wire::tally> job_run::counts() const {
  auto sums = snapshots_ ? snapshots_->counts() : std::vector<wire::tally>{};
  for (const auto& each : counts_)
    wire::add_counts(sums, each.second);
  return sums;
}

run_end job_run::close() {
  for (auto& meta : std::exchange(metas_, {}))
    meta.close("the meta-supplier's close", failure_);
  if (snapshots_ && snapshots_->is_wound_down())
    return {id_.number, {}, std::nullopt, true};
  return {id_.number, counts(), failure_};
}

} // namespace partita::detail
