#pragma once

// What each step of a job is told in its `init`. A context lasts until its step is closed.

#include "partita/messages/error.hpp"
#include "partita/messages/partition_table.hpp"
#include "partita/messages/wire/jobs.hpp"
#include "partita/processors/map_options.hpp"

#include <functional>

namespace partita {

template <class K, class V>
class map;
template <class R>
class future;

namespace detail {

class map_opener;

/// The member, as far as jobs see it.
struct job_host {
  std::shared_ptr<const partition_table> table;
  /// With its index in the table.
  partita::member self;
  map_opener& maps;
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
  /// As of when the job was planned, on every member.
  const partition_table& table() const noexcept { return *host_.table; }

  const std::string& vertex() const noexcept { return vertex_; }

  /// The number of processors on each member that has any.
  std::size_t local_parallelism() const noexcept { return local_parallelism_; }

  /// A map, for its asynchronous calls.
  template <class K, class V>
  partita::map<K, V> map(std::string_view name, map_options options = {}) const {
    return {host_.maps, name, options};
  }

protected:
  job_context(detail::job_host host, std::string vertex, std::size_t local_parallelism)
      : host_(std::move(host)), vertex_(std::move(vertex)), local_parallelism_(local_parallelism) {}

private:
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
  supplier_context(detail::job_host host, const wire::assignment& share)
      : job_context(std::move(host), share.name, share.local_parallelism),
        total_parallelism_(share.total_parallelism) {}

  /// The number of the vertex's processors on all members.
  std::size_t total_parallelism() const noexcept { return total_parallelism_; }

private:
  std::size_t total_parallelism_;
};

/// For a processor.
class processor_context : public supplier_context {
public:
  processor_context(detail::job_host host, const wire::assignment& share, std::size_t local_index,
                    std::function<detail::call_report()> begin_call);

  /// Its place among the vertex's processors on this member.
  std::size_t local_index() const noexcept { return local_index_; }

  /// Its place among all the vertex's processors.
  std::size_t global_index() const noexcept { return global_index_; }

  /// Each partition belongs to one processor of the vertex, on its primary if that has any.
  std::span<const partition_id> partitions() const noexcept { return partitions_; }

  /// Holds back the processor's next turn, and its end, until `call` has ended. The job fails if
  /// the call does, or any of its keys. Call it from `init` or `complete`.
  template <class R>
  void wait_for(const future<R>& call) const {
    call.on_outcome(begin_call_());
  }

private:
  std::size_t local_index_;
  std::size_t global_index_;
  std::vector<partition_id> partitions_;
  std::function<detail::call_report()> begin_call_;
};

} // namespace partita
