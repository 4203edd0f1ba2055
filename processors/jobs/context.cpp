#include "partita/processors/jobs/context.hpp"

namespace partita {

processor_context::processor_context(detail::job_host host, const wire::assignment& share,
                                     std::size_t local_index,
                                     std::function<detail::call_report()> begin_call)
    : supplier_context(std::move(host), share),
      local_index_(local_index),
      global_index_(share.first_index + local_index),
      begin_call_(std::move(begin_call)) {
  for (auto i = local_index; i < share.partitions.size(); i += share.local_parallelism)
    partitions_.push_back(share.partitions[i]);
}

} // namespace partita
