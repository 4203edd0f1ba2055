#include "partita/cluster/jobs/opened.hpp"

#include <fmt/format.h>

namespace partita::detail {

error step_failure(std::string_view vertex, const member& where, std::string_view what) {
  return current_error(errc::job_failed)
      .within(fmt::format("vertex {} on {}: {}", in_quotes(vertex), to_string(where), what));
}

error lost_during_job(const member& who) {
  return {errc::member_lost, to_string(who) + " is lost, and the job needs it", outcome::unknown};
}

} // namespace partita::detail
