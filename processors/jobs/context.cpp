#include "partita/processors/jobs/context.hpp"

namespace partita {

processor_context::processor_context(supplier_context of_supplier, const detail::share& own,
                                     std::size_t local_index,
                                     std::function<detail::call_report()> begin_call)
    : supplier_context(std::move(of_supplier)),
      local_index_(local_index),
      global_index_(own.first_index + local_index),
      begin_call_(std::move(begin_call)) {
  for (partition_id partition = 0; partition < own.owners.size(); ++partition)
    if (own.owners[partition] == global_index_)
      partitions_.push_back(partition);
}

} // namespace partita
