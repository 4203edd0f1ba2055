#pragma once

#include "partita/messages/job_report.hpp"
#include "partita/messages/wire/graph.hpp"

namespace partita::detail {

/// Marks the vertices that come after an endless source, and the edges that carry event time.
/// Requires a graph with no cycle. Throws `invalid_argument` for a vertex that could not work
/// there.
void trace_streams(wire::graph& graph);

bool has_stream(const wire::graph& graph);

/// Throws `invalid_argument` for the vertex that keeps a streaming job from giving what is
/// `wanted`.
void check_guarantee(const wire::graph& graph, guarantee wanted);

} // namespace partita::detail
