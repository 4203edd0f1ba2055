#pragma once

// What each step of a job is told in its `init`. A context lasts until its step is closed.

#include "partita/messages/map_options.hpp"
#include "partita/messages/wire/jobs.hpp"
#include "partita/processors/jobs/commons.hpp"

namespace partita {

template <class K, class V>
class map;
template <class R>
class future;

namespace detail {

class map_opener;
template <class K, class V>
class job_map;

/// The member, as far as one run of a job sees it.
struct job_host {
  std::shared_ptr<const partition_table> table;
  /// With its index in the table.
  partita::member self;
  map_opener& maps;
  wire::run_id run;
  /// The version of the cluster map that the run was planned on.
  epoch planned{};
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
  template <class, class>
  friend class detail::job_map;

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
    return commons_->decided.committed_run;
  }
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
                    std::function<detail::call_report()> begin_call);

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
    call.on_outcome(begin_call_());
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

private:
  template <class, class>
  friend class detail::job_map;

  /// All the processors share the account, so each books only so much at a time.
  static constexpr std::int64_t step = 8 * limits::kib;

  std::size_t local_index_;
  std::size_t global_index_;
  std::vector<partition_id> partitions_;
  std::function<detail::call_report()> begin_call_;
  mutable std::int64_t unbooked_ = 0;
};

} // namespace partita
