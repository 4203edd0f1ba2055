#pragma once

#include "partita/actors/admin/audit.hpp"
#include "partita/actors/config.hpp"
#include "partita/actors/health.hpp"
#include "partita/actors/job.hpp"
#include "partita/actors/map.hpp"
#include "partita/processors/pipeline/pipeline.hpp"

namespace caf {
class actor_system;
class actor_system_config;
class error;
} // namespace caf

namespace partita {
namespace detail {
class machine;
class runtime;
} // namespace detail

/// Prepares the configuration of an actor system that a node is to live in. Unless a scheduler
/// policy has been chosen, it picks work sharing.
void configure(caf::actor_system_config& settings);

/// The error in the category "partita", with its code, and its text and outcome as two strings.
caf::error to_caf(const error& failure);

/// What one member is doing.
struct statistics {
  /// Its own unfinished calls, and continuations that wait for a grid thread.
  std::size_t calls_in_flight = 0;
  /// Processors of jobs that run on it.
  std::size_t job_processors = 0;
  /// How often it has seen a member or a witness voted out.
  std::size_t lost_members = 0;
  /// How often it has had to send a backup the values that it could not reproduce.
  std::uint64_t repairs = 0;
  /// The bytes that count against its `memory_limit`. Without one, only maps with limits count.
  std::size_t memory = 0;
};

/// A member, a witness or a client of a cluster. Any thread may use it.
///
/// Its destructor leaves the cluster, ends the node's unfinished calls and jobs, and waits for the
/// processors that are running. Handles that outlive it fail with `closed`.
class node {
public:
  /// Returns once the node is in its cluster. Throws `join_failed` at the deadline, and
  /// `invalid_argument` or `type_clash` at once.
  explicit node(config settings = {});

  /// Lives in `system`, which must outlive it. Throws `not_configured` unless the configuration of
  /// that passed through `partita::configure`.
  node(caf::actor_system& system, config settings);

  node(node&&) noexcept;
  node& operator=(node&&) noexcept;
  ~node();

  /// Opens the map, which is made if it is new. Throws `map_conflict` if it exists with other types
  /// or options. Inside an actor this does not wait, and a conflict may fail the calls instead.
  template <class K, class V>
  partita::map<K, V> map(std::string_view name, const map_options& options = {}) const {
    return {opener(), name, options};
  }

  /// Hands the job to the cluster. If this thread may block, it returns once the cluster has it,
  /// and a streaming one once it has started. The job then needs this node no more. Whatever goes
  /// wrong fails the job.
  job submit(const dag& graph, job_options options = {}) const;
  job submit(const pipeline& stages, job_options options = {}) const {
    return submit(stages.to_dag(), std::move(options));
  }

  /// The jobs that run and the latest that are over, in the order of their submission.
  std::vector<job_report> jobs() const;

  /// A job that any node has submitted. If there is none, its calls throw `no_entry`.
  job find_job(job_id id) const;

  // The cluster as this node knows it now

  member self() const;
  /// Oldest first. The first coordinates jobs.
  std::vector<member> members() const;
  partition_table table() const;
  partita::health health() const;

  /// Runs `on_event` on a grid thread, in order, for as long as the result is kept.
  [[nodiscard]] subscription watch_members(std::function<void(const member_event&)> on_event) const;

  /// Hands its partitions over, and stops the node. False if the cluster has not taken them by the
  /// `leave_timeout`, or has no majority; the node stops all the same.
  bool leave() const;

  /// Starts every lost partition again with no entries, and gives their number.
  std::size_t reset_lost_partitions() const;

  /// Makes the nodes that this one reaches the cluster, after its majority has died. Call it on one
  /// node, and only when the others are gone for good.
  void recover_majority() const;

  /// Compares every entry of a map on all its copies, whatever its types, while calls go on.
  /// Throws `no_map`.
  copies_report verify_copies(std::string_view map_name) const;

  /// The same as its handle's `size`.
  std::size_t size_of(std::string_view map_name) const;

  statistics stats() const;

  caf::actor_system& system() const;

private:
  class parts;
  friend class detail::machine;

  node(std::shared_ptr<detail::runtime> running, caf::actor_system& system);

  /// Throws `closed` for a node that was moved from.
  const parts& own() const;
  detail::map_opener& opener() const;

  std::shared_ptr<parts> parts_;
};

} // namespace partita
