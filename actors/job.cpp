#include "partita/actors/job.hpp"

#include <algorithm>

namespace partita {

std::vector<std::string_view> job::output_of(const wire::vertex& source) const {
  const auto& vertices = state_->vertices;
  const auto found = std::ranges::find(vertices, &source, &std::shared_ptr<wire::vertex>::get);
  if (found == vertices.end())
    throw error{errc::invalid_argument,
                "vertex " + detail::in_quotes(source.name) + " is not in this job's graph"};
  join();
  std::vector<std::string_view> chunks;
  for (const auto& [origin, items] : state_->output)
    if (origin.first == found - vertices.begin())
      chunks.emplace_back(items);
  return chunks;
}

} // namespace partita
