#include "partita/cluster/jobs/layout.hpp"

#include <algorithm>

namespace partita::detail {

std::optional<share> run_layout::share_of(std::uint32_t vertex, member_id who) const {
  const auto* listed = plan.table.find(who);
  const auto first = listed != nullptr ? first_on(vertex, listed->index) : std::nullopt;
  if (!first)
    return std::nullopt;
  const auto& placed = plan.vertices[vertex];
  return share{vertex,        placed.name, placed.local_parallelism,
               total(vertex), *first,      owners(vertex)};
}

member_id run_layout::host_of(std::uint32_t vertex, std::uint32_t processor) const {
  const auto& placed = plan.vertices.at(vertex);
  return plan.table.members().at(placed.members.at(processor / placed.local_parallelism)).id;
}

run_layout::route run_layout::route_of(const wire::edge& edge, std::uint32_t producer) const {
  if (edge.is_output())
    return {{{0}}, {0}};
  const bool is_far = is_distributed(edge);
  const auto [first, end, stride] = reach_of(edge, is_far, producer);
  const auto local = plan.vertices[edge.to].local_parallelism;
  auto count = (end - first + stride - 1) / stride;
  if (edge.routing == wire::routing::broadcast || edge.routing == wire::routing::fan_out)
    count = edge.routing == wire::routing::broadcast ? 1 : local;
  route way{std::vector<std::vector<std::uint32_t>>(count), {}};
  for (auto consumer = first; consumer < end; consumer += stride)
    way.lanes[(consumer - first) / stride % count].push_back(consumer);
  if (edge.routing != wire::routing::partitioned)
    way.by_partition = {0};
  else if (is_far)
    way.by_partition = owners(edge.to);
  else
    for (partition_id partition = 0; partition < plan.table.size(); ++partition)
      way.by_partition.push_back(partition % local);
  return way;
}

std::size_t run_layout::producers_of(const wire::edge& edge, std::uint32_t consumer) const {
  const bool is_far = is_distributed(edge);
  std::size_t count = 0;
  for (std::uint32_t producer = 0; producer < total(edge.from); ++producer) {
    const auto [first, end, stride] = reach_of(edge, is_far, producer);
    count += consumer >= first && consumer < end && (consumer - first) % stride == 0 ? 1 : 0;
  }
  return count;
}

std::set<member_id> run_layout::participants() const {
  std::set<member_id> all;
  for (const auto& placed : plan.vertices)
    for (const auto index : placed.members)
      all.insert(plan.table.members().at(index).id);
  if (plan.submitter)
    all.insert(*plan.submitter);
  return all;
}

std::uint32_t run_layout::total(std::uint32_t vertex) const {
  const auto& placed = plan.vertices[vertex];
  return placed.local_parallelism * static_cast<std::uint32_t>(placed.members.size());
}

std::optional<std::uint32_t> run_layout::first_on(std::uint32_t vertex, std::size_t member) const {
  const auto& placed = plan.vertices[vertex];
  const auto found = std::ranges::lower_bound(placed.members, member);
  if (found == placed.members.end() || *found != member)
    return std::nullopt;
  return placed.local_parallelism * static_cast<std::uint32_t>(found - placed.members.begin());
}

std::vector<std::uint32_t> run_layout::owners(std::uint32_t vertex) const {
  const auto local = plan.vertices[vertex].local_parallelism;
  std::vector<std::uint32_t> dealt(plan.vertices[vertex].members.size());
  std::vector<std::uint32_t> all;
  all.reserve(plan.table.size());
  std::uint32_t turn = 0;
  for (partition_id partition = 0; partition < plan.table.size(); ++partition) {
    const auto holders = plan.table.holder_indexes_of(partition);
    const auto own = holders.empty() ? std::nullopt : first_on(vertex, holders.front());
    const auto first = own ? *own : turn++ * local % total(vertex);
    all.push_back(first + dealt[first / local]++ % local);
  }
  return all;
}

bool run_layout::is_distributed(const wire::edge& edge) const {
  return edge.is_distributed ||
         !std::ranges::includes(plan.vertices[edge.to].members, plan.vertices[edge.from].members);
}

run_layout::reach run_layout::reach_of(const wire::edge& edge, bool is_far,
                                       std::uint32_t producer) const {
  const auto& from = plan.vertices[edge.from];
  const auto member = from.members[producer / from.local_parallelism];
  const auto first = is_far ? 0 : first_on(edge.to, member).value_or(0);
  const auto consumers = is_far ? total(edge.to) : plan.vertices[edge.to].local_parallelism;
  const auto producers = is_far ? total(edge.from) : from.local_parallelism;
  if (edge.routing == wire::routing::all_to_one)
    return {first, first + 1};
  if (edge.routing == wire::routing::isolated)
    return {first + producer % producers % consumers, first + consumers, producers};
  return {first, first + consumers};
}

} // namespace partita::detail
