#include "partita/processors/connectors/job_map.hpp"

namespace partita::detail {

std::string all_values() {
  return to_bytes(std::pair{builtin::get{}, std::optional<type_id>{}});
}

void any_job_map::call(const processor_type* processor, partition_id partition, wire::shape shape,
                       cursor from, std::string_view body, handler on_end) const {
  submit({insider::host(context).planned, partition, shape, processor, from, body,
          [report = insider::task(context).begin_call(),
           on_end = std::move(on_end)](std::optional<error> failure, slice answer) {
            report(on_end(std::move(failure), std::move(answer)));
          }});
}

std::shared_ptr<slice> any_job_map::ask(const processor_type* processor, partition_id partition,
                                        wire::shape shape, cursor from,
                                        std::string_view body) const {
  auto into = std::make_shared<slice>();
  call(processor, partition, shape, from, body,
       [into](const std::optional<error>& failure, slice answer) {
         return *into = std::move(answer), failure;
       });
  return into;
}

} // namespace partita::detail
