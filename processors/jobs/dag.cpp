#include "partita/processors/jobs/dag.hpp"

#include "partita/processors/jobs/task_graph.hpp"

#include <ostream>

namespace partita {

std::string dag::to_graphviz() const {
  return detail::to_graphviz(plan_.graph());
}

std::ostream& operator<<(std::ostream& out, const dag& graph) {
  return out << graph.to_graphviz();
}

} // namespace partita
