#pragma once

#include "partita/actors/calls/router.hpp"
#include "partita/actors/config.hpp"
#include "partita/actors/jobs/job_book.hpp"
#include "partita/actors/node.hpp"

#include <set>

namespace partita::detail {

/// A running member: it owns the actors, and brings each message to the one that it is for.
///
/// Handles keep it alive, so that they can fail with `closed`, but its actors end in `stop`.
class runtime final : public std::enable_shared_from_this<runtime>,
                      public listener,
                      public map_opener,
                      private replica_host {
public:
  struct setup {
    config settings;
    catalog types;
    partition_table table;
    member_id self;
    std::size_t cores;
    std::shared_ptr<timekeeper> time;
    /// Null for a member with no open port.
    std::shared_ptr<transport> links;
  };

  runtime(caf::actor_system& system, setup parts);

  /// Ends every call and job.
  void close();
  /// Closes, and waits for the actors.
  void stop();

  /// Its unfinished calls and jobs, for people to read.
  std::vector<std::string> unfinished();

  partition_actor& partition_at(partition_id id) const;

  const member& own_member() const noexcept { return *table_.find(self_); }
  const partition_table& table() const noexcept override { return table_; }
  statistics stats() const;

  map_core open_map(std::string_view name, const store_type& type,
                    const map_options& options) override;
  job submit(const dag& graph);

  void on_frames(member_id from, std::span<const std::string_view> payloads) override;
  void on_lost(member_id who) override;
  void on_tick() override { router_.on_tick(); }

private:
  /// `payload` is what `message` was read from, unless this member sent it.
  void deliver(member_id from, const wire::message& message, std::string_view payload);
  void prefetch(const wire::message& message, lookup_step step);
  void wait_for(census& actors);

  void send(member_id to, const wire::message& what) override;
  member_id self() const noexcept override { return self_; }
  const catalog& types() const noexcept override { return types_; }
  bool has_room_for(member_id peer) const noexcept override { return links_->has_room_for(peer); }
  bool is_stopping() const noexcept override {
    return is_stopping_.load(std::memory_order_relaxed);
  }
  timestamp wall_time() const noexcept override { return time_->wall_time(); }
  std::uint64_t random() noexcept override { return time_->random(); }
  void report(const wire::divergence& what) override;

  const config settings_;
  const catalog types_;
  const partition_table table_;
  const member_id self_;
  const std::shared_ptr<timekeeper> time_;
  const std::shared_ptr<transport> links_;
  const std::shared_ptr<admission> in_flight_;
  std::atomic<bool> is_stopping_{false};

  census actors_;
  census executor_actors_;
  std::vector<caf::actor> partitions_;
  std::vector<std::shared_ptr<grid_executor>> executors_;
  caf::actor coordinator_;
  caf::actor member_;
  router router_;
  job_book jobs_;

  mutable std::mutex mutex_;
  std::set<member_id> lost_;
  std::set<type_id> divergent_;
  std::uint64_t repairs_ = 0;
};

} // namespace partita::detail
