#pragma once

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/jobs/task_graph.hpp"

namespace partita::detail {

/// Where the processors of a run are, and which of them each edge connects. Every member derives
/// the same from the plan. Processors go by their global indexes.
class run_layout {
public:
  /// What one producer sends along one edge.
  struct route {
    /// An item goes to all the consumers of one lane.
    std::vector<std::vector<std::uint32_t>> lanes;
    /// The lane of each partition. An edge that is not partitioned has one.
    std::vector<std::uint32_t> by_partition;
  };

  explicit run_layout(wire::run_plan given)
      : plan(std::move(given)), tasks(plan.vertices.size(), plan.edges) {}
  run_layout(const run_layout&) = delete;
  run_layout& operator=(const run_layout&) = delete;
  ~run_layout() = default;

  /// None unless the member has processors of the vertex.
  std::optional<share> share_of(std::uint32_t vertex, member_id who) const;
  member_id host_of(std::uint32_t vertex, std::uint32_t processor) const;

  route route_of(const wire::edge& edge, std::uint32_t producer) const;
  std::size_t producers_of(const wire::edge& edge, std::uint32_t consumer) const;

  /// The members that have processors, and the submitter if it is sent items.
  std::set<member_id> participants() const;

  const wire::run_plan plan;
  const task_graph tasks;

private:
  /// Every `stride`-th processor from `first`, and before `end`.
  struct reach {
    std::uint32_t first, end, stride = 1;
  };

  std::uint32_t total(std::uint32_t vertex) const;
  std::optional<std::uint32_t> first_on(std::uint32_t vertex, std::size_t member) const;
  /// Each partition goes to its primary, or in turn to the others if that has no processors.
  std::vector<std::uint32_t> owners(std::uint32_t vertex) const;
  /// An edge is, too, if some producer has no consumer on its member.
  bool is_distributed(const wire::edge& edge) const;
  reach reach_of(const wire::edge& edge, bool is_far, std::uint32_t producer) const;
};

} // namespace partita::detail
