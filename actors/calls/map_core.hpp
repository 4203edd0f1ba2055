#pragma once

#include "partita/actors/futures/completion.hpp"
#include "partita/cluster/routing/call.hpp"
#include "partita/messages/map_options.hpp"
#include "partita/processors/jobs/partition_call.hpp"

namespace caf {
class actor_system;
} // namespace caf

namespace partita::detail {

class router;

/// The part of a map's handle that does not depend on its types.
class map_core {
public:
  map_core(std::shared_ptr<router> owner, std::shared_ptr<map_state> state,
           std::chrono::nanoseconds timeout);

  const std::string& name() const noexcept;
  std::size_t partitions() const noexcept { return partitions_; }

  /// The primary of the key's partition, then its backups.
  std::vector<member> holders_of(key_hash key) const;

  map_core with_timeout(std::chrono::duration<double> timeout) const;

  /// A handle whose calls have no deadline, and wait for no room.
  map_core for_job() const;

  /// One whose calls only wait for no room.
  map_core for_reader() const;

  /// One whose scans leave out the partitions that are lost.
  map_core for_survivors() const;
  bool skips(partition_id partition) const;

  std::shared_ptr<promised<void>> destroy(manner how) const;

  router& owner() const noexcept { return *router_; }
  const map_state& state() const noexcept { return *state_; }

  /// Throws `blocking_call` for a blocking call on a thread that must not block.
  void check(manner how) const {
    if (how == manner::blocking && !may_block()) [[unlikely]]
      refuse_blocking_call();
  }

  /// Fills in where `what` goes and what it runs.
  void address(call& what, partition_id partition, wire::shape shape,
               const processor_type* processor) const;

  /// Sends a call to one key, whose end is `end`.
  void submit(call_ptr what, key_hash key, wire::shape shape, const processor_type& processor,
              completion& end, manner how) const;

  /// Sends the parts of a bulk call, or throws with none sent.
  void submit_all(std::span<const call_ptr> parts, const registration* predicate, manner how) const;

  void submit(partition_call what) const;

  /// Where the continuations of a bulk call run.
  std::shared_ptr<executor> bulk_executor() const;

private:
  [[noreturn]] void refuse_blocking_call() const;

  std::shared_ptr<router> router_;
  std::shared_ptr<map_state> state_;
  std::size_t partitions_;
  std::chrono::nanoseconds timeout_;
  bool is_self_bounded_ = false;
  bool skips_lost_ = false;
};

/// A node, as far as the handle of a map and the steps of a job need it.
class map_opener {
public:
  virtual map_core open_map(std::string_view name, const store_type& type,
                            const map_options& options) = 0;

  /// None if the cluster has no such map.
  virtual std::optional<map_options> options_of(std::string_view name) const = 0;

  virtual caf::actor_system& system() const = 0;
  /// Where continuations run that belong to no partition.
  virtual std::shared_ptr<executor> home() const = 0;

protected:
  ~map_opener() = default;
};

} // namespace partita::detail
