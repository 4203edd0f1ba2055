#include "partita/messages/job_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace partita {

const vertex_counts& job_report::vertex(std::string_view vertex_name) const {
  const auto found = std::ranges::find(vertices, vertex_name, &vertex_counts::name);
  if (found == vertices.end())
    throw error{errc::invalid_argument, "the job has no vertex " + detail::in_quotes(vertex_name)};
  return *found;
}

std::string to_string(job_id id) {
  return fmt::format("{:016x}", fmt::underlying(id));
}

std::string_view to_string(job_status status) {
  constexpr std::array names{"starting", "running",   "suspending", "suspended", "committing",
                             "stopping", "completed", "failed",     "cancelled"};
  return names.at(fmt::underlying(status));
}

} // namespace partita
