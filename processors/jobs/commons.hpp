#pragma once

#include "partita/messages/wire/jobs.hpp"

#include <atomic>
#include <functional>
#include <mutex>
#include <typeindex>

namespace partita::detail {

/// What the steps of one run share on one member. Any thread may call.
class commons {
public:
  commons(std::size_t vertices, std::size_t memory_limit, wire::decision_on_job so_far)
      : decided(so_far), memory_limit_(memory_limit), counts_(vertices) {}

  /// Adds to the bytes that the run holds. Throws `memory_limit` if that takes them past it.
  void hold(std::size_t bytes);
  void release(std::size_t bytes) noexcept { held_ -= static_cast<std::int64_t>(bytes); }

  std::shared_ptr<void> find_or_make(const std::string& name, std::type_index type,
                                     const std::function<std::shared_ptr<void>()>& make);

  void add_to_counts(std::uint32_t vertex, wire::tally before, wire::tally now);
  std::vector<wire::tally> counts() const;

  const wire::decision_on_job decided;

private:
  const std::size_t memory_limit_;
  std::atomic<std::int64_t> held_{0};
  mutable std::mutex mutex_;
  std::vector<wire::tally> counts_;
  std::map<std::pair<std::string, std::type_index>, std::shared_ptr<void>> shelf_;
};

} // namespace partita::detail
