#include "partita/processors/streams/stream_graph.hpp"

#include "partita/processors/jobs/task_graph.hpp"

#include <algorithm>

namespace partita::detail {
namespace {

bool is_a_sink(const wire::graph& graph, std::uint32_t vertex) {
  return std::ranges::none_of(graph.edges, [&](const wire::edge& edge) {
    return edge.from == vertex && !edge.is_output();
  });
}

class stream_tracer {
public:
  explicit stream_tracer(wire::graph& graph)
      : graph_(graph), tasks_(graph.vertices.size(), graph.edges), timed_(graph.vertices.size()) {}

  /// Whether the items that the vertex emits have an event time.
  bool trace(std::uint32_t vertex) {
    if (const auto known = timed_[vertex])
      return *known;
    auto& own = graph_.vertices[vertex];
    const bool is_given_time = trace_inputs(vertex);
    if (own.stream.is_endless && own.stream.needs_end)
      refuse_vertex(own.name, "waits for the end of its input, and a stream has none; use a window "
                              "or a rolling aggregate, or a sink other than the submitter");
    if (own.stream.needs_time && !is_given_time)
      refuse_vertex(own.name, "needs event time; call timestamps() after each of its sources");
    if (own.stream.sets_time && own.stream.is_endless)
      check_stamps_at_the_source(vertex);
    return timed_[vertex].emplace(own.stream.sets_time || (is_given_time && !own.stream.needs_end));
  }

private:
  /// Whether those that it reads last all have an event time.
  bool trace_inputs(std::uint32_t vertex) {
    auto& own = graph_.vertices[vertex];
    std::map<int, std::vector<wire::edge*>> by_priority;
    for (auto& edge : graph_.edges) {
      if (edge.to == vertex) {
        edge.is_timed = trace(edge.from);
        by_priority[edge.priority].push_back(&edge);
      }
    }
    if (by_priority.empty())
      return false;
    if (own.stream.is_endless)
      refuse_vertex(own.name, "has an edge to it, and only a source can be marked endless");
    const auto is_endless = [&](const wire::edge* edge) {
      return graph_.vertices[edge->from].stream.is_endless;
    };
    for (const auto& [priority, edges] : by_priority) {
      if (own.stream.is_endless)
        refuse_vertex(own.name, "reads a stream to its end before its other input, and a stream "
                                "has no end; look the items up in a map instead");
      own.stream.is_endless = std::ranges::any_of(edges, is_endless);
      if (own.stream.is_endless && !std::ranges::all_of(edges, is_endless))
        refuse_vertex(own.name, "mixes a stream with items that end, which each restart would "
                                "bring again; join them, or give their edge a lower priority");
    }
    return std::ranges::all_of(by_priority.rbegin()->second, &wire::edge::is_timed);
  }

  void check_stamps_at_the_source(std::uint32_t vertex) const {
    const auto task = tasks_.task_of(vertex);
    const auto& name = graph_.vertices[vertex].name;
    if (std::ranges::contains(graph_.edges, task, &wire::edge::to))
      refuse_vertex(name, "must be fused to its source, where the events still have their order");
    if (std::ranges::count_if(tasks_.vertices_in(task), [&](std::uint32_t each) {
          return graph_.vertices[each].stream.sets_time;
        }) != 1)
      refuse_vertex(name, "is one of two that stamp the events of a source; read that twice");
  }

  wire::graph& graph_;
  const task_graph tasks_;
  std::vector<std::optional<bool>> timed_;
};

} // namespace

void trace_streams(wire::graph& graph) {
  if (std::ranges::none_of(graph.vertices, [](const wire::vertex& each) {
        return each.stream.is_endless || each.stream.sets_time || each.stream.needs_time;
      }))
    return;
  stream_tracer tracer{graph};
  for (std::uint32_t vertex = 0; vertex < graph.vertices.size(); ++vertex)
    tracer.trace(vertex);
  if (!has_stream(graph))
    return;
  for (const auto& edge : graph.edges)
    if (edge.is_output())
      refuse_vertex(graph.vertices[edge.from].name,
                    "would send its items to the submitter, which a streaming job cannot; write "
                    "them to a map or to files");
  for (std::uint32_t vertex = 0; vertex < graph.vertices.size(); ++vertex)
    if (!graph.vertices[vertex].stream.is_endless && is_a_sink(graph, vertex))
      refuse_vertex(graph.vertices[vertex].name,
                    "is no part of the stream, so each restart would write its items again; give "
                    "it a job of its own");
}

bool has_stream(const wire::graph& graph) {
  return std::ranges::any_of(graph.vertices,
                             [](const wire::vertex& each) { return each.stream.is_endless; });
}

void check_guarantee(const wire::graph& graph, guarantee wanted) {
  for (std::uint32_t vertex = 0; vertex < graph.vertices.size(); ++vertex) {
    const auto& own = graph.vertices[vertex];
    if (!own.is_replayable && wanted < guarantee::best_effort)
      refuse_vertex(own.name, "cannot replay its events, so a restart may lose some; to accept "
                              "that, submit the job with guarantee::best_effort");
    if (!own.settler && wanted < guarantee::at_least_once && is_a_sink(graph, vertex))
      refuse_vertex(own.name, "has no settler, so a restart may give it items again; to accept "
                              "that, submit the job with guarantee::at_least_once");
  }
}

} // namespace partita::detail
