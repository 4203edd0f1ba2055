#pragma once

// The messages of a job, between its submitter, the coordinator and the members.

#include "partita/messages/error.hpp"
#include "partita/messages/partition_table.hpp"

#include <optional>
#include <string>
#include <vector>

namespace partita::wire {

/// An object of a registered type.
struct parcel {
  detail::type_id type{};
  /// The type's name, for a receiver that has to say what it lacks.
  std::string label;
  std::string bytes;

  void serialize(auto& ar, unsigned) { ar & type & label & bytes; }
};

struct vertex {
  std::string name;
  parcel meta_supplier;
  std::optional<std::uint32_t> local_parallelism;

  void serialize(auto& ar, unsigned) { ar & name & meta_supplier & local_parallelism; }
};

/// From the submitter to the coordinator.
struct submit_job {
  detail::job_id job{};
  std::vector<vertex> vertices;

  void serialize(auto& ar, unsigned) { ar & job & vertices; }
};

/// One member's share of one vertex.
struct assignment {
  std::uint32_t vertex = 0;
  std::string name;
  parcel supplier;
  std::uint32_t local_parallelism = 0;
  std::uint32_t total_parallelism = 0;
  /// The global index of the member's first processor.
  std::uint32_t first_index = 0;
  std::vector<partition_id> partitions;

  void serialize(auto& ar, unsigned) {
    ar & vertex & name & supplier & local_parallelism & total_parallelism & first_index;
    ar & partitions;
  }
};

/// From the coordinator to a member: make and initialize these processors.
struct deploy_job {
  detail::job_id job{};
  member_id submitter{};
  /// The one that the job was planned on.
  partition_table table;
  std::vector<assignment> assignments;

  void serialize(auto& ar, unsigned) { ar & job & submitter & table & assignments; }
};

/// From a member to the coordinator: its processors are initialized.
struct job_deployed {
  detail::job_id job{};

  void serialize(auto& ar, unsigned) { ar & job; }
};

/// From the coordinator to the members, once all have deployed.
struct start_job {
  detail::job_id job{};

  void serialize(auto& ar, unsigned) { ar & job; }
};

/// From the coordinator to the members, once one has failed.
struct abort_job {
  detail::job_id job{};

  void serialize(auto& ar, unsigned) { ar & job; }
};

/// From a member to the coordinator: it has closed all that it opened for the job.
struct job_closed {
  detail::job_id job{};
  std::optional<error> failure;

  void serialize(auto& ar, unsigned) { ar & job & failure; }
};

/// From the coordinator to the submitter.
struct job_finished {
  detail::job_id job{};
  std::optional<error> failure;

  void serialize(auto& ar, unsigned) { ar & job & failure; }
};

/// From a processor to the submitter. The processor waits for an `output_taken`.
struct job_output {
  detail::job_id job{};
  std::uint32_t vertex = 0;
  std::uint32_t global_index = 0;
  std::string items;

  void serialize(auto& ar, unsigned) { ar & job & vertex & global_index & items; }
};

/// From the submitter to a processor: it has the output, or says why it has no room for it.
struct output_taken {
  detail::job_id job{};
  std::uint32_t vertex = 0;
  std::uint32_t global_index = 0;
  std::optional<error> failure;

  void serialize(auto& ar, unsigned) { ar & job & vertex & global_index & failure; }
};

} // namespace partita::wire
