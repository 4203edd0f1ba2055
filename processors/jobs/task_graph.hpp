#pragma once

#include "partita/messages/wire/graph.hpp"

#include <span>

namespace partita::detail {

/// A graph as it runs. A *task* is a vertex with all that are fused to it, and goes by that vertex.
class task_graph {
public:
  /// Requires edges with no cycle, and at most one fused edge into a vertex. They must outlive it.
  task_graph(std::size_t vertices, std::span<const wire::edge> edges);

  std::uint32_t task_of(std::uint32_t vertex) const { return tasks_[vertex]; }

  /// Each comes after the one that it is fused to.
  const std::vector<std::uint32_t>& vertices_in(std::uint32_t task) const { return members_[task]; }

  /// The edges that lead into the task, in the groups in which it reads them to their end: those of
  /// its last vertex first, and for one vertex by priority.
  std::vector<std::vector<std::uint32_t>> phases_of(std::uint32_t task) const;

  /// A vertex that may wait for an edge whose producer is held up by that very wait.
  std::optional<std::uint32_t> deadlock() const;

private:
  std::span<const wire::edge> edges_;
  std::vector<std::uint32_t> tasks_;
  std::vector<std::vector<std::uint32_t>> members_;
  /// For each vertex, the edges into it that are not fused.
  std::vector<std::vector<std::uint32_t>> inputs_;
};

/// Throws `invalid_argument`, with the vertex, unless the graph can run.
void check_graph(const wire::graph& graph);

[[noreturn]] void refuse_vertex(std::string_view name, std::string_view why);

/// In the DOT language.
std::string to_graphviz(const wire::graph& graph);

} // namespace partita::detail
