#pragma once

#include "partita/messages/error.hpp"
#include "partita/messages/ids.hpp"
#include "partita/messages/limits.hpp"

#include <map>
#include <optional>
#include <vector>

namespace partita {

/// What a streaming job must give through restarts. One that cannot is refused.
enum class guarantee : std::uint8_t {
  /// Each event counts once, in all state and in every sink.
  exactly_once,
  /// Sinks of your own may be given an item again.
  at_least_once,
  /// Sources that cannot replay may lose events too.
  best_effort,
};

/// How a job is run.
struct job_options {
  /// For people to read. Several jobs may have the same.
  std::string name = {};
  /// How often it may start again after losing a member, with no snapshot in between.
  std::size_t restarts = 10;
  /// The bytes that it may hold on each member.
  std::size_t memory_limit = 2048 * limits::mib;
  partita::guarantee guarantee = guarantee::exactly_once;
  /// For a streaming job. Its built-in sinks show their output with each snapshot.
  std::chrono::milliseconds snapshot_interval{1000};

  void serialize(auto& ar, unsigned) {
    ar & name & restarts & memory_limit & guarantee & snapshot_interval;
  }
};

enum class job_status : std::uint8_t {
  starting,
  running,
  /// It is taking a last snapshot, and will then hold nothing else until it is resumed.
  suspending,
  suspended,
  /// A run has succeeded, and its output is being made visible.
  committing,
  /// It has failed or been cancelled, and is being cleared away.
  stopping,
  completed,
  failed,
  cancelled,
};

constexpr bool is_over(job_status status) noexcept {
  return status >= job_status::completed;
}

/// The items that a vertex's processors have taken and given, in the latest run and the snapshot
/// that it began with.
struct vertex_counts {
  std::string name;
  std::uint64_t received = 0;
  std::uint64_t emitted = 0;

  bool operator==(const vertex_counts&) const = default;
  void serialize(auto& ar, unsigned) { ar & name & received & emitted; }
};

/// What the cluster knows of a job.
struct job_report {
  job_id id{};
  std::string name;
  timestamp submitted;
  job_status status = job_status::starting;
  std::size_t restarts = 0;
  /// In the order of the graph. While the job runs, they lag by a tenth of a second.
  std::vector<vertex_counts> vertices;
  /// From one of those to another, by their indexes.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  /// What `join` throws.
  std::optional<error> failure;
  /// The run whose output counts, once there is one.
  std::optional<std::uint64_t> committed_run;
  /// Those of a streaming job that are complete.
  std::uint64_t snapshots = 0;
  std::uint64_t suspensions = 0;
  /// The events that came after their window had closed, for each window stage that has had any.
  std::map<std::string, std::uint64_t> late;

  /// Throws `invalid_argument` if there is no such vertex.
  const vertex_counts& vertex(std::string_view vertex_name) const;

  void serialize(auto& ar, unsigned) {
    ar & id & name & submitted & status & restarts & vertices & failure & committed_run;
    ar & snapshots & suspensions & late & edges;
  }
};

/// Sixteen hexadecimal digits.
std::string to_string(job_id id);
std::string_view to_string(job_status status);

} // namespace partita
