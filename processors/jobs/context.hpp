#pragma once

// What each step of a job is told in its `init`. A context lasts until its step is closed.

#include "partita/messages/map_options.hpp"
#include "partita/messages/wire/jobs.hpp"
#include "partita/processors/jobs/commons.hpp"
#include "partita/processors/jobs/outbox.hpp"
#include "partita/processors/jobs/partition_call.hpp"
#include "partita/processors/streams/inputs.hpp"

namespace partita {

template <class K, class V>
class map;
template <class R>
class future;

namespace detail {

class map_opener;
struct insider;

/// Sends calls to the partitions that keep snapshots. Any thread may call it.
using vault = std::function<void(partition_call)>;

/// The member, as far as one run of a job sees it.
struct job_host {
  std::shared_ptr<const partition_table> table;
  /// With its index in the table.
  partita::member self;
  map_opener& maps;
  wire::run_id run;
  /// The version of the cluster map that the run was planned on.
  epoch planned{};
  std::function<vault()> open_vault = {};
};

/// One member's share of one vertex.
struct share {
  std::uint32_t vertex = 0;
  std::string name;
  std::size_t local_parallelism = 0;
  std::size_t total_parallelism = 0;
  /// The global index of the member's first processor.
  std::size_t first_index = 0;
  /// For each partition, the global index of its processor.
  std::vector<std::uint32_t> owners;
};

/// Tells a processor's task that a call has ended, and how. Any thread may call it, once.
using call_report = std::function<void(std::optional<error>)>;

/// What a task shares with its processors.
struct task_link {
  explicit task_link(clocks of_member) : time(std::move(of_member)) {}
  task_link(const task_link&) = delete;
  task_link& operator=(const task_link&) = delete;
  ~task_link() = default;

  turn_state turn;
  /// It is told of each call that a processor waits for.
  std::function<call_report()> begin_call;
  clocks time;

  /// The one that will cover what is emitted now. Zero unless the task is in a stream.
  std::uint64_t snapshot = 0;
  /// Whether a `flush` must leave nothing behind, as a barrier follows or time may pass the task
  /// by.
  bool must_drain = false;
  /// These are the source's.
  stream_inputs inputs{time};
  bool are_inputs_named = false;
  std::optional<std::chrono::nanoseconds> pause;
};

} // namespace detail

/// What every step knows.
class job_context {
public:
  /// The member that this step runs on.
  const partita::member& member() const noexcept { return host_.self; }
  std::span<const partita::member> members() const noexcept { return table().members(); }
  /// As of when the run was planned, on every member.
  const partition_table& table() const noexcept { return *host_.table; }

  job_id job() const noexcept { return host_.run.job; }
  /// Tells the job's runs apart. A later one has a greater number.
  std::uint64_t run() const noexcept { return host_.run.number; }

  const std::string& vertex() const noexcept { return vertex_; }

  /// The number of processors on each member that has any.
  std::size_t local_parallelism() const noexcept { return local_parallelism_; }

  /// A map, for its asynchronous calls.
  template <class K, class V>
  partita::map<K, V> map(std::string_view name, const map_options& options = {}) const {
    return {host_.maps, name, options};
  }

protected:
  job_context(detail::job_host host, std::string vertex, std::size_t local_parallelism)
      : host_(std::move(host)), vertex_(std::move(vertex)), local_parallelism_(local_parallelism) {}

private:
  friend struct detail::insider;

  detail::job_host host_;
  std::string vertex_;
  std::size_t local_parallelism_;
};

/// For a meta-supplier, on the coordinator.
class meta_context : public job_context {
public:
  meta_context(detail::job_host host, std::string vertex, std::size_t local_parallelism,
               std::uint64_t seed)
      : job_context(std::move(host), std::move(vertex), local_parallelism), dice_(seed) {}

  /// 64 new random bits.
  std::uint64_t random() const noexcept { return dice_.roll(); }

private:
  mutable detail::dice dice_;
};

/// For a supplier, on its member.
class supplier_context : public job_context {
public:
  supplier_context(detail::job_host host, const detail::share& own,
                   std::shared_ptr<detail::commons> together)
      : job_context(std::move(host), own.name, own.local_parallelism),
        commons_(std::move(together)),
        total_parallelism_(own.total_parallelism) {}

  /// The number of the vertex's processors on all members.
  std::size_t total_parallelism() const noexcept { return total_parallelism_; }

  /// The one `T` of that name that this run has on this member. Several processors may run at once.
  template <class T>
  std::shared_ptr<T> shared(const std::string& name) const {
    return std::static_pointer_cast<T>(
        commons_->find_or_make(name, typeid(T), [] { return std::make_shared<T>(); }));
  }

  /// For a settler: the run whose output counts, if any has succeeded.
  std::optional<std::uint64_t> committed_run() const noexcept {
    const auto run = commons_->decided.committed.run;
    return run != 0 ? std::optional{run} : std::nullopt;
  }
  /// The last snapshot of that run whose output counts, or the greatest number if all of it does.
  /// A streaming run goes on from that snapshot, or with 0 from none.
  std::uint64_t committed_snapshot() const noexcept { return commons_->decided.committed.number; }
  /// For a settler: whether the job has failed, which it may have in an earlier try to commit.
  bool has_failed() const noexcept { return commons_->decided.has_failed; }

protected:
  std::shared_ptr<detail::commons> commons_;

private:
  std::size_t total_parallelism_;
};

/// For a processor. Only that may use it, from its own functions.
class processor_context : public supplier_context {
public:
  processor_context(supplier_context of_supplier, const detail::share& own, std::size_t local_index,
                    detail::task_link& task);

  /// Its place among the vertex's processors on this member.
  std::size_t local_index() const noexcept { return local_index_; }

  /// Its place among all the vertex's processors.
  std::size_t global_index() const noexcept { return global_index_; }

  /// Each partition belongs to one processor of the vertex, on its primary if that has any.
  std::span<const partition_id> partitions() const noexcept { return partitions_; }

  /// Ends the turn, and holds back the next one and the processor's end until `call` has ended. The
  /// job fails if the call does, or any of its keys.
  template <class R>
  void wait_for(const future<R>& call) const {
    call.on_outcome(task_->begin_call());
  }

  /// Counts memory against the job's limit on this member, and throws `memory_limit` past that.
  void hold(std::size_t bytes) const {
    unbooked_ += static_cast<std::int64_t>(bytes);
    if (unbooked_ >= step) [[unlikely]]
      commons_->hold(static_cast<std::size_t>(std::exchange(unbooked_, 0)));
  }
  void release(std::size_t bytes) const noexcept {
    unbooked_ -= static_cast<std::int64_t>(bytes);
    if (unbooked_ <= -step) [[unlikely]]
      commons_->release(static_cast<std::size_t>(-std::exchange(unbooked_, 0)));
  }

  /// The member's wall clock.
  timestamp now() const { return task_->time.wall(); }

  /// That of the item being processed, if its stream has timestamps.
  timestamp event_time() const noexcept { return task_->turn.time; }

  /// Adds to the vertex's `late` events in the job's report.
  void count_late(std::uint64_t events = 1) const noexcept { late_ += events; }

  /// The number of the snapshot that will cover what is emitted now. Zero outside a stream.
  std::uint64_t snapshot() const noexcept { return task_->snapshot; }

  /// For an endless source with several inputs, which then says itself when each has caught up.
  stream_inputs& inputs() const noexcept { return task_->are_inputs_named = true, task_->inputs; }

  /// For an endless source: its `complete` is not called again for so long, or for 32 ms.
  void pause(std::chrono::nanoseconds span) const noexcept { task_->pause = span; }

private:
  friend struct detail::insider;

  /// All the processors share the account, so each books only so much at a time.
  static constexpr std::int64_t step = 8 * limits::kib;

  std::size_t local_index_;
  std::size_t global_index_;
  std::vector<partition_id> partitions_;
  detail::task_link* task_;
  mutable std::int64_t unbooked_ = 0;
  mutable std::uint64_t late_ = 0;
};

namespace detail {

/// What the built-in stages and the tasks take from a context.
struct insider {
  static const job_host& host(const job_context& context) noexcept { return context.host_; }
  static task_link& task(const processor_context& context) noexcept { return *context.task_; }
  static std::uint64_t late(const processor_context& context) noexcept { return context.late_; }
};

} // namespace detail

} // namespace partita
