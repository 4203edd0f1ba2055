#include "partita/processors/jobs/blueprint.hpp"

#include "partita/processors/jobs/task_graph.hpp"
#include "partita/processors/streams/stream_graph.hpp"

#include <fmt/format.h>

namespace partita::detail {

std::uint32_t checked_parallelism(std::size_t count) {
  check_range("local parallelism", count, limits::job_processors);
  return static_cast<std::uint32_t>(count);
}

blueprint::vertex_ptr blueprint::add(vertex_plan vertex) {
  check_name_is_free(vertex.name);
  check_range("the number of vertices", vertices_.size() + 1, limits::vertices);
  return vertices_.emplace_back(std::make_shared<vertex_plan>(std::move(vertex)));
}

void blueprint::rename(vertex_plan& vertex, std::string name) const {
  if (name != vertex.name)
    check_name_is_free(name);
  vertex.name = std::move(name);
}

std::string blueprint::free_name(std::string_view name) const {
  std::set<std::string_view> taken;
  for (const auto& each : vertices_)
    taken.insert(each->name);
  std::string tried{name};
  for (int number = 2; taken.contains(tried); ++number)
    tried = fmt::format("{}-{}", name, number);
  return tried;
}

std::shared_ptr<wire::edge> blueprint::connect(const vertex_plan& from, const vertex_plan& to,
                                               wire::edge how) {
  check_range("the number of edges", edges_.size() + 1, limits::edges);
  const auto index_of = [&](const vertex_plan& end) {
    if (const auto found = find(end))
      return *found;
    refuse_vertex(end.name, "is in another graph");
  };
  how.from = index_of(from);
  how.to = index_of(to);
  if (!from.output)
    refuse_vertex(from.name, "emits nothing, so no edge can start there");
  if (how.input >= to.inputs.size())
    refuse_vertex(to.name, fmt::format("has {} inputs, and the edge from {} leads to input {}",
                                       to.inputs.size(), in_quotes(from.name), how.input));
  if (const auto& taken = to.inputs[how.input]; *taken.owned.info != *from.output->owned.info)
    refuse_vertex(to.name,
                  fmt::format("takes {}, and vertex {} emits {}", display_name(taken.exact),
                              in_quotes(from.name), display_name(from.output->exact)));
  return edges_.emplace_back(std::make_shared<wire::edge>(std::move(how)));
}

std::optional<std::uint32_t> blueprint::find(const vertex_plan& vertex) const noexcept {
  const auto found = std::ranges::find(vertices_, &vertex, &vertex_ptr::get);
  if (found == vertices_.end())
    return std::nullopt;
  return static_cast<std::uint32_t>(found - vertices_.begin());
}

wire::graph blueprint::graph() const {
  wire::graph whole;
  for (const auto& edge : edges_)
    whole.edges.push_back(*edge);
  for (const auto& vertex : vertices_) {
    const auto index = static_cast<std::uint32_t>(whole.vertices.size());
    whole.vertices.push_back(static_cast<const wire::vertex&>(*vertex));
    if (const auto& collector = vertex->collector;
        collector && !std::ranges::contains(whole.edges, index, &wire::edge::from))
      whole.edges.push_back({.from = index, .to = wire::edge::submitter, .writer = *collector});
  }
  return whole;
}

wire::graph blueprint::checked_graph() const {
  auto whole = graph();
  check_graph(whole);
  std::set<std::pair<std::uint32_t, std::size_t>> fed;
  for (const auto& edge : whole.edges) {
    fed.emplace(edge.to, edge.input);
    if (edge.is_fused() &&
        *vertices_[edge.from]->output.value_or(item_type::of<void*>()).exact.info !=
            *vertices_[edge.to]->inputs[edge.input].exact.info)
      refuse_vertex(vertices_[edge.to]->name,
                    "is fused, so it must take a view exactly where it is given one");
  }
  for (std::uint32_t index = 0; const auto& vertex : vertices_) {
    if (vertex->output && !std::ranges::contains(whole.edges, index, &wire::edge::from))
      refuse_vertex(vertex->name, "leads nowhere; write its items to a sink");
    for (std::size_t input = 0; input < vertex->inputs.size(); ++input)
      if (!fed.contains({index, input}))
        refuse_vertex(vertex->name, fmt::format("has no edge to its input {}", input));
    ++index;
  }
  trace_streams(whole);
  return whole;
}

blueprint blueprint::without_deadlocks() const {
  auto mended = *this;
  for (;;) {
    const auto whole = mended.graph();
    const auto stuck = task_graph{whole.vertices.size(), whole.edges}.deadlock();
    const auto fused = std::ranges::find_if(
        mended.edges_, [&](const auto& edge) { return edge->to == stuck && edge->is_fused(); });
    if (fused == mended.edges_.end())
      return mended;
    auto loose = std::make_shared<wire::edge>(**fused);
    loose->routing = wire::routing::isolated;
    loose->is_buffered = true;
    *fused = std::move(loose);
  }
}

void blueprint::check_name_is_free(const std::string& name) const {
  check_name("vertex", name);
  if (std::ranges::any_of(vertices_, [&](const auto& other) { return other->name == name; }))
    throw error{errc::invalid_argument,
                fmt::format("the graph already has a vertex {}", in_quotes(name))};
}

} // namespace partita::detail
