#include "partita/cluster/jobs/opened.hpp"

#include <fmt/format.h>

namespace partita::detail {

job_host job_site::host_for(const wire::run_plan& plan) const {
  auto shared = std::make_shared<const partition_table>(plan.table);
  const auto* listed = shared->find(self.id);
  return {std::move(shared), listed != nullptr ? *listed : self, maps, plan.run, plan.version,
          open_vault};
}

error step_failure(std::string_view vertex, const member& where, std::string_view what) {
  return current_error(errc::job_failed)
      .within(fmt::format("vertex {} on {}: {}", in_quotes(vertex), to_string(where), what));
}

error lost_during_job(const std::string& who) {
  return {errc::member_lost, who + " is lost, and the job needs it", outcome::unknown};
}

} // namespace partita::detail
