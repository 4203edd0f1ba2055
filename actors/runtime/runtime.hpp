#pragma once

#include "partita/actors/calls/home_book.hpp"
#include "partita/actors/calls/offload_pool.hpp"
#include "partita/actors/calls/router.hpp"
#include "partita/actors/jobs/job_service.hpp"
#include "partita/actors/node.hpp"
#include "partita/actors/runtime/control_plane.hpp"

namespace partita::detail {

/// A running node: it owns the actors, brings each message to the one that it is for, and has them
/// follow the cluster map.
///
/// Handles keep it alive, so that they can fail with `closed`, but its actors end in `stop`.
class runtime final : public std::enable_shared_from_this<runtime>,
                      public map_opener,
                      private link_listener,
                      private replica_host {
public:
  struct setup {
    config settings;
    catalog types;
    member self;
    /// Resolved and sorted.
    std::vector<std::string> seeds;
    std::size_t cores;
    std::shared_ptr<timekeeper> time;
    /// Null for a member with no open port.
    std::shared_ptr<transport> links;
    std::shared_ptr<transport> control_links;
    /// Null if the voters decide on the cluster map.
    std::shared_ptr<detail::keeper> keeper = {};
  };

  runtime(caf::actor_system& system, setup parts);

  /// Waits until it is in the cluster, or throws `join_failed`. Only then may it be used.
  void join();

  /// Asks to leave, and waits until it has or for the leave timeout. True if it has.
  bool leave();
  void start_leaving();
  bool has_left() const;
  bool may_stop() const;

  /// Ends every call and job.
  void close();
  /// Closes, and waits for the actors.
  void stop();
  bool is_stopping() const noexcept override {
    return is_stopping_.load(std::memory_order_relaxed);
  }

  const member& own_member() const noexcept { return self_; }
  map_version map() const override { return cluster_.get(); }
  statistics stats() const;
  partita::health health() const;
  subscription watch(std::function<void(const member_event&)> on_event);
  std::size_t reset_lost_partitions();
  void recover_majority();

  /// Why it cannot take calls or should be given none, if so.
  std::optional<std::string> unreadiness() const;
  const config& settings() const noexcept { return settings_; }
  const call_meter& meter() const noexcept { return meter_; }

  /// Whatever its types are. Throws `no_map`.
  map_core existing_map(std::string_view name);

  map_core open_map(std::string_view name, const store_type& type,
                    const map_options& options) override;
  std::optional<map_options> options_of(std::string_view name) const override;
  caf::actor_system& system() const override { return system_; }
  std::shared_ptr<executor> home() const override { return router_.executor_for(0); }
  job_service& jobs() noexcept { return jobs_; }

  /// Its unfinished calls and jobs, for people to read.
  std::vector<std::string> unfinished();

  partition_actor& partition_at(partition_id id) const;

private:
  /// `payload` is what `message` was read from, unless this member sent it.
  void deliver(member_id from, const wire::message& message, std::string_view payload);
  void prefetch(const wire::message& message, lookup_step step) const;
  void wait_for(census& actors);

  void wait_for_links(instant deadline);
  void follow(const map_version& map);
  void dial_members(const cluster_map& map);
  void announce(const member_event& event);
  wire::bulletin answer(const wire::inquiry& asked);

  void on_frames(member_id from, std::span<const std::string_view> payloads) override;
  void on_link_up(member_id peer) override;
  void on_link_down(member_id peer) override;

  void send(member_id to, const wire::message& what) override;
  member_id self() const noexcept override { return self_.id; }
  epoch latest_epoch() const noexcept override { return cluster_.version(); }
  const catalog& types() const noexcept override { return types_; }
  bool is_linked_to(member_id peer) const override { return jobs_.is_linked_to(peer); }
  bool has_room_for(member_id peer) const noexcept override { return links_->has_room_for(peer); }
  timestamp wall_time() const noexcept override { return time_->wall_time(); }
  std::uint64_t random() noexcept override { return time_->random(); }
  map_homes& homes() noexcept override { return homes_; }
  std::size_t slice_entries(const processor_type& type) const noexcept override {
    return is_timed_ ? type.slice_entries.load(std::memory_order_relaxed) : limits::slice_entries;
  }
  void wake(partition_id partition, std::chrono::nanoseconds delay) override {
    partition_at(partition).wake(delay);
  }
  void ask_for_room(partition_id partition, map_id map) override {
    partition_at(partition).ask_for_room(map);
  }
  void offload(partition_id partition, std::function<void()> work,
               std::function<void()> then) override;
  void report(const wire::divergence& what) override;
  void hand_over(wire::chain_at which) override;

  caf::actor_system& system_;
  const config settings_;
  const catalog types_;
  const member self_;
  const std::shared_ptr<timekeeper> time_;
  const std::shared_ptr<transport> links_;
  const std::shared_ptr<keeper> keeper_;
  const std::shared_ptr<admission> in_flight_;
  call_meter meter_;
  std::atomic<bool> is_leaving_{false};
  std::atomic<bool> is_stopping_{false};
  current_map cluster_;
  home_book homes_;
  /// False in the harness.
  const bool is_timed_;
  slow_log slow_;

  census actors_;
  census executor_actors_;
  backlog backlog_;
  offload_pool offloaded_;
  std::vector<caf::actor> partitions_;
  std::vector<std::shared_ptr<grid_executor>> executors_;
  router router_;
  job_service jobs_;
  control_plane control_;

  mutable std::mutex mutex_;
  std::vector<subscription::weak_type> watchers_;
  std::set<type_id> divergent_;
  std::size_t lost_members_ = 0;
  std::uint64_t repairs_ = 0;
};

/// Of this process.
std::size_t resident_bytes();

} // namespace partita::detail
