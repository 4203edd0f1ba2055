#pragma once

#include "partita/actors/future.hpp"
#include "partita/processors/jobs/dag.hpp"

namespace partita {
namespace detail {

/// What the submitter holds of a job. Nothing changes it once it is done.
class job_state final : public promised<void> {
public:
  member coordinator;
  std::vector<std::shared_ptr<wire::vertex>> vertices;
  /// Serialized items, by vertex and by the global index of their processor.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> output;
  std::size_t output_bytes = 0;
};

} // namespace detail

/// A handle to a job that has been submitted. Any thread may use it.
class job {
public:
  explicit job(std::shared_ptr<detail::job_state> state) : state_(std::move(state)) {}

  /// Waits until every processor has been closed. Throws the job's first failure, which names the
  /// vertex and the member.
  void join() const { finished().get(); }

  /// The same without blocking.
  future<void> finished() const { return future<void>{state_}; }

  /// Joins, and gives what the processors of `source` emitted, in the order of their global index.
  template <class T>
  std::vector<T> collect(const vertex<T>& source) const {
    const auto chunks = output_of(*source.definition_);
    std::vector<T> items;
    for (const auto bytes : chunks)
      for (detail::iarchive in{bytes}; !in.at_end();)
        items.push_back(in.read<T>());
    return items;
  }

private:
  std::vector<std::string_view> output_of(const wire::vertex& source) const;

  std::shared_ptr<detail::job_state> state_;
};

} // namespace partita
