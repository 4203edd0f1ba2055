#include "partita/processors/jobs/context.hpp"

namespace partita {

processor_context::processor_context(supplier_context of_supplier, const detail::share& own,
                                     std::size_t local_index, detail::task_link& task)
    : supplier_context(std::move(of_supplier)),
      local_index_(local_index),
      global_index_(own.first_index + local_index),
      task_(&task) {
  for (partition_id partition = 0; partition < own.owners.size(); ++partition)
    if (own.owners[partition] == global_index_)
      partitions_.push_back(partition);
}

} // namespace partita
