#pragma once

// Each job has a record in a map of the grid, so that it outlives any one member. Every decision
// about the job is an entry processor on that record.

#include "partita/messages/result.hpp"
#include "partita/messages/wire/jobs.hpp"
#include "partita/processors/entry.hpp"

#include <functional>

namespace partita::detail {

inline constexpr std::string_view ledger_name = "partita.jobs";

/// Every member has saved its part of a snapshot. It counts once the record has it.
struct snapshot_taken {
  wire::snapshot_id id = {};
  /// The version of the cluster map that its run was planned on.
  epoch planned{};
  std::vector<wire::tally> counts = {};

  void serialize(auto& ar, unsigned) { ar & id & planned & counts; }
};

/// What only a streaming job has.
struct stream_record {
  snapshot_taken latest;
  /// Whether the run is one that settles what the run before has left, for the next to go on from.
  bool is_recovering = false;

  void serialize(auto& ar, unsigned) { ar & latest & is_recovering; }
};

struct job_record {
  job_report report;
  job_options options;
  member_id submitter{};
  /// The one run whose end counts. Raising it fences all before.
  std::uint64_t run = 0;
  /// Whether no coordinator has been given that run, as at first and after a suspension.
  bool is_between_runs = true;
  bool has_settlers = false;
  /// Why it cannot start again, if a vertex is the reason.
  std::optional<std::string> unreplayable;
  /// Since the last snapshot.
  std::size_t restarts = 0;
  std::optional<stream_record> stream;
  timestamp ended;
  /// A serialized `wire::graph`, until the job is over.
  std::string graph;

  static job_record of(job_id id, const wire::graph& whole, job_options settings, member_id from);
  job_record without_graph() const;

  /// Whether the run is one of the job's graph, and not of its settlers.
  bool is_at_work() const noexcept;
  wire::decision_on_job decision() const noexcept;

  void serialize(auto& ar, unsigned) {
    ar & report & options & submitter & run & is_between_runs & has_settlers & unreplayable &
        restarts & stream & ended & graph;
  }
};

/// A run has ended, or with the number 0 a coordinator takes the job on. Unless the job is then
/// over, its record says which run is next.
struct run_end {
  std::uint64_t run = 0;
  std::vector<wire::tally> counts = {};
  std::optional<error> failure = {};
  /// It has been stopped just after a snapshot, to be suspended or planned anew.
  bool is_wound_down = false;

  void serialize(auto& ar, unsigned) { ar & run & counts & failure & is_wound_down; }
};

struct run_counts {
  std::uint64_t run = 0;
  std::vector<wire::tally> counts;

  void serialize(auto& ar, unsigned) { ar & run & counts; }
};

struct job_cancellation {};
struct job_suspension {};
struct job_resumption {};
struct job_expiry {};

/// Makes or changes a record, and gives it. Only after a `run_end` does that have the graph.
struct amendment {
  static constexpr bool in_place = true;
  static constexpr bool deterministic = true;

  std::variant<job_record, run_end, run_counts, snapshot_taken, job_cancellation, job_suspension,
               job_resumption, job_expiry>
      change;

  job_record operator()(entry<job_id, job_record>& e) const;
  void serialize(auto& ar, unsigned) { ar & change; }
};

/// Gives a record without its graph.
struct inspection {
  job_record operator()(const entry<job_id, job_record>& e) const;
};

/// The map of records and a timer, as a coordinator sees them. Calls have no deadline, and are
/// answered later.
class job_ledger {
public:
  virtual void amend(job_id id, amendment change, std::function<void(result<job_record>)> then) = 0;
  virtual void list(std::function<void(result<std::vector<job_record>>)> then) = 0;
  virtual void after(std::chrono::nanoseconds delay, std::function<void()> then) = 0;

protected:
  ~job_ledger() = default;
};

} // namespace partita::detail
