#pragma once

// The messages of a job, between those who wait for it, the coordinator, the members and their
// tasks.

#include "partita/messages/job_report.hpp"
#include "partita/messages/partition_table.hpp"
#include "partita/messages/wire/calls.hpp"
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

/// The answer. A streaming job has one too when it has started, and when it has been suspended.
struct job_news {
  job_report report;

  /// That the job's record cannot be read, which says nothing of how the job stands.
  static job_news without_record(job_id id, error why) {
    job_news made;
    made.report.id = id;
    made.report.status = job_status::failed;
    made.report.failure = std::move(why);
    return made;
  }
  bool has_record() const noexcept { return report.submitted != timestamp{}; }

  void serialize(auto& ar, unsigned) { ar & report; }
};

/// Where a vertex runs.
struct placement {
  std::string name;
  std::uint32_t local_parallelism = 0;
  /// Indexes into the table's members, rising.
  std::vector<std::uint32_t> members;
  stream_traits stream = {};

  void serialize(auto& ar, unsigned) { ar & name & local_parallelism & members & stream; }
};

/// What has been decided of a job, for the run that settles it or goes on with it.
struct decision_on_job {
  /// The output that counts. Its run is 0 if none does.
  snapshot_id committed = {};
  bool has_failed = false;

  void serialize(auto& ar, unsigned) { ar & committed & has_failed; }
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

enum class steering : std::uint8_t {
  save,      ///< The sources put that snapshot's barrier into their streams.
  save_last, ///< The same, and they read no more.
  commit,    ///< The job's record has that snapshot, so its output is to show.
  finish,    ///< Every source has ended, so the job completes.
};

/// From the coordinator of a streaming job to the members.
struct steer_job {
  run_id run;
  steering step = steering::save;
  std::uint64_t snapshot = 0;

  void serialize(auto& ar, unsigned) { ar & run & step & snapshot; }
};

/// The items that one vertex has taken, given, and found late.
struct tally {
  static constexpr bool travels_as_bytes = true;

  std::uint64_t received = 0;
  std::uint64_t emitted = 0;
  std::uint64_t late = 0;

  bool operator==(const tally&) const = default;
};

/// Adds up counts that go by vertex.
inline void add_counts(std::vector<tally>& sums, std::span<const tally> more) {
  sums.resize(std::max(sums.size(), more.size()));
  for (auto sum = sums.begin(); const auto& each : more)
    *sum = {sum->received + each.received, sum->emitted + each.emitted, sum->late + each.late},
    ++sum;
}

/// From a member to the coordinator: the grid holds its part of a snapshot.
struct job_saved {
  run_id run;
  std::uint64_t snapshot = 0;
  /// As of the barrier.
  std::vector<tally> counts;

  void serialize(auto& ar, unsigned) { ar & run & snapshot & counts; }
};

/// From a member to the coordinator, now and then.
struct job_progress {
  run_id run;
  std::vector<tally> counts;
  /// Whether it has no endless source with more to give.
  bool is_exhausted = false;

  bool operator==(const job_progress&) const = default;
  void serialize(auto& ar, unsigned) { ar & run & counts & is_exhausted; }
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

/// How far event time has come in one input.
struct watermark {
  enum class flow : std::uint8_t {
    active,
    idle, ///< It has been looked at again, and has nothing. Others may take time past it.
    ended,
  };

  /// No later item should be stamped earlier.
  timestamp time = timestamp::min();
  flow state = flow::active;

  bool operator==(const watermark&) const = default;
  void serialize(auto& ar, unsigned) { ar & time & state; }
};

/// Serialized items. Each batch is answered by a `credit`.
struct batch {
  run_id run;
  wire::channel channel;
  bool is_last = false;
  std::uint32_t count = 0;
  std::string items;
  /// These follow the items. A barrier is the number of its snapshot, or 0.
  std::optional<watermark> mark = {};
  std::uint64_t barrier = 0;

  void serialize(auto& ar, unsigned) {
    ar & run & channel & is_last & count & items & mark & barrier;
  }
};

/// A batch has been taken, or the submitter says why it has no room for it.
struct credit {
  run_id run;
  wire::channel channel;
  std::optional<error> failure = {};

  void serialize(auto& ar, unsigned) { ar & run & channel & failure; }
};

} // namespace partita::wire
