#pragma once

// The messages of a job, between those who wait for it, the coordinator, the members and their
// tasks.

#include "partita/messages/job_report.hpp"
#include "partita/messages/partition_table.hpp"
#include "partita/messages/wire/graph.hpp"

namespace partita::wire {

/// One attempt at a job, or at settling it. The numbers rise from 1.
struct run_id {
  static constexpr bool travels_as_bytes = true;

  job_id job{};
  std::uint64_t number = 0;

  auto operator<=>(const run_id&) const = default;
};

/// To the coordinator: read this job's record, and answer once the job is over.
struct watch_job {
  job_id job{};
  /// Of the sender's cluster map.
  detail::epoch version{};

  void serialize(auto& ar, unsigned) { ar & job & version; }
};

struct job_finished {
  job_report report;

  void serialize(auto& ar, unsigned) { ar & report; }
};

/// Where a vertex runs.
struct placement {
  std::string name;
  std::uint32_t local_parallelism = 0;
  /// Indexes into the table's members, rising.
  std::vector<std::uint32_t> members;

  void serialize(auto& ar, unsigned) { ar & name & local_parallelism & members; }
};

/// What has been decided of a job, for the run that settles it.
struct decision_on_job {
  std::optional<std::uint64_t> committed_run = {};
  bool has_failed = false;

  void serialize(auto& ar, unsigned) { ar & committed_run & has_failed; }
};

/// What all members know of a run.
struct run_plan {
  run_id run;
  /// Of the cluster map that it was planned on.
  detail::epoch version{};
  partition_table table;
  std::vector<placement> vertices;
  std::vector<edge> edges;
  /// Set if an edge leads there.
  std::optional<member_id> submitter;
  std::size_t memory_limit = 0;
  decision_on_job decided;

  void serialize(auto& ar, unsigned) {
    ar & run & version & table & vertices & edges & submitter & memory_limit & decided;
  }
};

/// From the coordinator to a member: make and initialize your processors.
struct deploy_job {
  run_plan plan;
  /// For each vertex that it runs.
  std::vector<std::optional<parcel>> suppliers;

  void serialize(auto& ar, unsigned) { ar & plan & suppliers; }
};

/// From a member to the coordinator: its processors are initialized.
struct job_deployed {
  run_id run;

  void serialize(auto& ar, unsigned) { ar & run; }
};

/// From the coordinator to the members, once all have deployed.
struct start_job {
  run_id run;

  void serialize(auto& ar, unsigned) { ar & run; }
};

/// From the coordinator to the members, once the run has no future.
struct abort_job {
  run_id run;

  void serialize(auto& ar, unsigned) { ar & run; }
};

/// The items that one vertex has taken and given.
struct tally {
  static constexpr bool travels_as_bytes = true;

  std::uint64_t received = 0;
  std::uint64_t emitted = 0;

  bool operator==(const tally&) const = default;
};

/// From a member to the coordinator, now and then.
struct job_progress {
  run_id run;
  std::vector<tally> counts;

  void serialize(auto& ar, unsigned) { ar & run & counts; }
};

/// From a member to the coordinator: it has closed all that it opened for the run.
struct job_closed {
  run_id run;
  std::vector<tally> counts;
  std::optional<error> failure;

  void serialize(auto& ar, unsigned) { ar & run & counts & failure; }
};

/// The way along one edge from one processor to another, which go by their global indexes. A task
/// goes by its first vertex.
struct channel {
  static constexpr bool travels_as_bytes = true;

  std::uint32_t edge = 0;
  std::uint32_t from_task = 0;
  std::uint32_t from = 0;
  std::uint32_t to_task = 0;
  std::uint32_t to = 0;
};

/// Serialized items. Each batch is answered by a `credit`.
struct batch {
  run_id run;
  wire::channel channel;
  bool is_last = false;
  std::uint32_t count = 0;
  std::string items;

  void serialize(auto& ar, unsigned) { ar & run & channel & is_last & count & items; }
};

/// A batch has been taken, or the submitter says why it has no room for it.
struct credit {
  run_id run;
  wire::channel channel;
  std::optional<error> failure = {};

  void serialize(auto& ar, unsigned) { ar & run & channel & failure; }
};

} // namespace partita::wire
