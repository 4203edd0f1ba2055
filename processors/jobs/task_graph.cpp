#include "partita/processors/jobs/task_graph.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

namespace partita::detail {
namespace {

/// For each node, those that it leads to.
using successors = std::vector<std::vector<std::size_t>>;

/// The nodes of one cycle, or none.
std::vector<std::size_t> find_cycle(const successors& next) {
  enum class mark : std::uint8_t { unseen, on_path, done };
  std::vector<mark> marks(next.size());
  std::vector<std::size_t> tried(next.size());
  std::vector<std::size_t> path;
  for (std::size_t start = 0; start < next.size(); ++start) {
    for (path = {start}; !path.empty();) {
      const auto at = path.back();
      marks[at] = tried[at] == next[at].size() ? mark::done : mark::on_path;
      if (marks[at] == mark::done) {
        path.pop_back();
        continue;
      }
      const auto to = next[at][tried[at]++];
      if (marks[to] == mark::on_path)
        return {std::ranges::find(path, to), path.end()};
      path.push_back(to);
    }
  }
  return {};
}

void check_edge(const wire::graph& graph, const wire::edge& edge) {
  const auto& to = graph.vertices.at(edge.to);
  const auto is_isolated = edge.routing == wire::routing::isolated || edge.is_fused();
  if (is_isolated && edge.is_distributed)
    refuse_vertex(to.name, "has an edge that is isolated or fused, and so cannot be distributed");
  if (!edge.is_fused())
    return;
  if (to.local_parallelism)
    refuse_vertex(
        to.name, fmt::format("is fused to {}, and so has no local parallelism of its own; set that "
                             "there, or rebalance between them",
                             in_quotes(graph.vertices[edge.from].name)));
  for (const auto& other : graph.edges)
    if (other.to == edge.to && &other != &edge &&
        (other.is_fused() || other.priority >= edge.priority))
      refuse_vertex(to.name, "has a fused edge, which must be the last of its edges by priority");
}

std::string quoted_for_dot(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "\"", "\\\"");
  boost::replace_all(text, "\n", "\\n");
  return '"' + text + '"';
}

std::string label_of(const wire::edge& edge) {
  constexpr std::array routings{"unicast",    "partitioned", "broadcast", "isolated",
                                "all-to-one", "fan-out",     "fused"};
  return fmt::format("{}{}{}{}{}", edge.is_distributed ? "distributed " : "",
                     routings.at(fmt::underlying(edge.routing)),
                     edge.is_buffered ? ", buffered" : "",
                     edge.input != 0 ? fmt::format(", input {}", edge.input) : "",
                     edge.priority != 0 ? fmt::format(", priority {}", edge.priority) : "");
}

} // namespace

task_graph::task_graph(std::size_t vertices, std::span<const wire::edge> edges)
    : edges_(edges), tasks_(vertices), members_(vertices), inputs_(vertices) {
  std::ranges::iota(tasks_, 0U);
  std::vector<std::vector<std::uint32_t>> fused_to(vertices);
  for (std::uint32_t index = 0; index < edges.size(); ++index) {
    const auto& edge = edges[index];
    if (edge.is_fused()) {
      fused_to.at(edge.from).push_back(edge.to);
      tasks_.at(edge.to) = edge.from;
    } else if (!edge.is_output()) {
      inputs_.at(edge.to).push_back(index);
    }
  }
  for (std::uint32_t task = 0; task < vertices; ++task) {
    if (tasks_[task] != task)
      continue;
    auto& all = members_[task] = {task};
    for (std::size_t next = 0; next < all.size(); ++next) {
      tasks_[all[next]] = task;
      std::ranges::copy(fused_to[all[next]], std::back_inserter(all));
    }
  }
}

std::vector<std::vector<std::uint32_t>> task_graph::phases_of(std::uint32_t task) const {
  std::vector<std::vector<std::uint32_t>> phases;
  for (auto vertex = members_[task].rbegin(); vertex != members_[task].rend(); ++vertex) {
    std::map<int, std::vector<std::uint32_t>> by_priority;
    for (const auto edge : inputs_[*vertex])
      by_priority[edges_[edge].priority].push_back(edge);
    for (auto& each : by_priority)
      phases.push_back(std::move(each.second));
  }
  return phases;
}

std::optional<std::uint32_t> task_graph::deadlock() const {
  // Each node is an event, and leads to those that it needs: a task ends, a task can emit, an edge
  // is being read, an edge has ended.
  const auto tasks = tasks_.size();
  const auto emits = [&](std::size_t task) { return tasks + task; };
  const auto is_read = [&](std::size_t edge) { return 2 * tasks + edge; };
  const auto has_ended = [&](std::size_t edge) { return is_read(edges_.size()) + edge; };
  successors needs(has_ended(edges_.size()));
  for (std::uint32_t task = 0; task < tasks; ++task) {
    needs[task].push_back(emits(task));
    for (const auto& phase : phases_of(task)) {
      const auto earlier = needs[task];
      for (const auto edge : phase) {
        const auto producer = task_of(edges_[edge].from);
        needs[has_ended(edge)].push_back(producer);
        needs[task].push_back(has_ended(edge));
        needs[is_read(edge)] = earlier;
        if (!edges_[edge].is_buffered)
          needs[emits(producer)].push_back(is_read(edge));
      }
    }
  }
  // The edge to blame is one that its vertex reads before another.
  for (const auto node : find_cycle(needs)) {
    if (node < has_ended(0))
      continue;
    const auto& awaited = edges_[node - has_ended(0)];
    if (std::ranges::any_of(edges_, [&](const wire::edge& other) {
          return other.to == awaited.to && other.priority > awaited.priority &&
                 (other.is_fused() || !other.is_buffered);
        }))
      return awaited.to;
  }
  return std::nullopt;
}

void check_graph(const wire::graph& graph) {
  successors next(graph.vertices.size());
  for (const auto& edge : graph.edges) {
    if (edge.is_output())
      continue;
    next.at(edge.from).push_back(edge.to);
    check_edge(graph, edge);
  }
  if (const auto cycle = find_cycle(next); !cycle.empty())
    refuse_vertex(graph.vertices[cycle.front()].name, "is on a cycle");
  if (const auto stuck = task_graph{graph.vertices.size(), graph.edges}.deadlock())
    refuse_vertex(graph.vertices[*stuck].name,
                  "would deadlock: it reads one edge to its end first, whose items are held up "
                  "while another is not read; make the later edge buffered");
}

void refuse_vertex(std::string_view name, std::string_view why) {
  throw error{errc::invalid_argument, fmt::format("vertex {} {}", in_quotes(name), why)};
}

std::string to_graphviz(const wire::graph& graph) {
  std::string text = "digraph job {\n  node [shape=box];\n";
  for (std::size_t index = 0; const auto& vertex : graph.vertices) {
    const auto count = vertex.local_parallelism;
    text += fmt::format("  v{} [label={}];\n", index++,
                        quoted_for_dot(vertex.name + (count ? fmt::format("\nx{}", *count) : "")));
  }
  for (const auto& edge : graph.edges) {
    if (edge.is_output())
      text += fmt::format("  v{} -> submitter;\n", edge.from);
    else
      text += fmt::format("  v{} -> v{} [label=\"{}\"{}];\n", edge.from, edge.to, label_of(edge),
                          edge.is_fused() ? ", style=dotted" : "");
  }
  return text + "}\n";
}

} // namespace partita::detail
