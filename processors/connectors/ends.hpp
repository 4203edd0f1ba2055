#pragma once

#include "partita/processors/jobs/dag.hpp"

namespace partita {

/// Where a pipeline gets items of the type `T`.
template <class T>
struct source {
  detail::vertex_plan plan;

  /// It could not give the same items again, so the job fails where it would restart.
  source not_replayable() && { return plan.is_replayable = false, std::move(*this); }

  /// As `vertex::endless`.
  source endless() && { return plan.make_endless(), std::move(*this); }
};

namespace sources {

/// The processors of a meta-supplier, which emit from `complete`.
template <class M>
auto from(std::string name, const M& meta) {
  return source<typename detail::supplied<M>::output>{
      detail::vertex_plan::of(std::move(name), meta)};
}

} // namespace sources

namespace sinks {

/// The node that submits the job, whose `job::collect` gives the items.
struct submitter {};

} // namespace sinks
} // namespace partita
