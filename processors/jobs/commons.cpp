#include "partita/processors/jobs/commons.hpp"

#include <fmt/format.h>

#include <utility>

namespace partita::detail {

void commons::hold(std::size_t bytes) {
  const auto held = held_ += static_cast<std::int64_t>(bytes);
  if (bytes != 0 && std::cmp_greater(held, memory_limit_))
    throw error{errc::memory_limit,
                fmt::format("the job holds more than its limit of {} bytes on this member; raise "
                            "job_options::memory_limit, or add members",
                            memory_limit_)};
}

std::shared_ptr<void> commons::find_or_make(const std::string& name, std::type_index type,
                                            const std::function<std::shared_ptr<void>()>& make) {
  const std::scoped_lock lock{mutex_};
  auto& held = shelf_[{name, type}];
  return held ? held : (held = make());
}

void commons::add_to_counts(std::uint32_t vertex, wire::tally before, wire::tally now) {
  const std::scoped_lock lock{mutex_};
  counts_[vertex].received += now.received - before.received;
  counts_[vertex].emitted += now.emitted - before.emitted;
  counts_[vertex].late += now.late - before.late;
}

std::vector<wire::tally> commons::counts() const {
  const std::scoped_lock lock{mutex_};
  return counts_;
}

} // namespace partita::detail
