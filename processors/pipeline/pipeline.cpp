#include "partita/processors/pipeline/pipeline.hpp"

namespace partita {
namespace detail {

pipe_end::pipe_end(std::shared_ptr<blueprint> plan, vertex_plan vertex) : plan(std::move(plan)) {
  vertex.name = this->plan->free_name(vertex.name);
  this->vertex = this->plan->add(std::move(vertex));
}

void pipe_end::follow(const pipe_end& earlier, wire::edge how) const {
  plan->connect(*earlier.vertex, *vertex, std::move(how));
}

} // namespace detail

dag pipeline::to_dag() const {
  return plan_ ? dag{plan_->without_deadlocks()} : dag{};
}

const std::shared_ptr<detail::blueprint>& pipeline::plan() {
  return plan_ ? plan_ : plan_ = std::make_shared<detail::blueprint>();
}

} // namespace partita
