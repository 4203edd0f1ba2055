#pragma once

// A snapshot's state is staged in the partitions of its keys, beside the records of jobs. So it has
// their backup, and after a restart it lies where its processor is.

#include "partita/cluster/jobs/layout.hpp"
#include "partita/processors/jobs/step.hpp"

namespace partita::detail {

/// Writes the state of one task's processors into the grid, and reads it back.
class state_keeper final : private state_writer {
public:
  /// `begin_store` is told of each call that only the snapshot waits for.
  state_keeper(const job_host& host, const run_layout& layout, task_link& task,
               std::function<call_report()> begin_store);

  /// Both give false if they have more to do.
  bool save(std::uint32_t vertex, processor_step& step);
  bool restore(std::uint32_t vertex, processor_step& step, std::span<const partition_id> own);

private:
  struct reading {
    /// None for what all processors share.
    std::optional<partition_id> partition;
    std::shared_ptr<slice> found = std::make_shared<slice>();
  };

  void keep(std::optional<partition_id> partition, std::string_view pieces) override;
  wire::staging_tag tag_for(wire::snapshot_id snapshot, bool is_shared) const;
  void ask();

  const wire::run_plan& plan_;
  task_link& task_;
  const vault vault_;
  const std::function<call_report()> begin_store_;
  std::uint32_t vertex_ = 0;
  /// The bytes that it has sent since the task last waited.
  std::size_t unawaited_ = 0;
  std::vector<reading> unread_;
  std::vector<reading> asked_;
};

/// The vertex that drops the snapshots of a job that is over.
wire::vertex state_sweeper();

} // namespace partita::detail
