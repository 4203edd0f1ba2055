#pragma once

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/jobs/outbox.hpp"
#include "partita/processors/jobs/partition_call.hpp"

namespace partita::detail {

/// Which map a stage uses. With no options, it takes the map as it is, and a sink may make a
/// default one.
struct map_name {
  std::string name;
  bool is_written = false;
  std::optional<map_options> options = {};

  void serialize(auto& ar, unsigned) { ar & name & is_written & options; }
};

/// Makes the key or the value of a map from what a stage has.
template <class T, class U>
T convert_item(U&& item) {
  static_assert(fits<U, T>, "partita: the items do not fit the key or the value type of the map");
  return static_cast<T>(std::forward<U>(item));
}

/// A map as the built-in stages use it: its calls have no deadline, and may be to one partition.
template <class K, class V>
class job_map {
public:
  job_map(const processor_context& context, const map_name& which)
      : context_(&context),
        map_(partita::map<K, V>::for_job(context.host_.maps, which.name, which.options,
                                         !which.is_written)) {}

  const partita::map<K, V>& handle() const noexcept { return map_; }
  std::size_t partitions() const noexcept { return context_->table().size(); }

  /// The processor waits for the call, and fails with it if `on_end` gives a failure.
  template <class P>
  void call(partition_id partition, wire::shape shape, cursor from, std::string_view body,
            std::function<std::optional<error>(std::optional<error>, slice)> on_end) const {
    map_.core_.submit({context_->host_.planned, partition, shape, &routine_for<K, V, P>::type(),
                       from, body,
                       [report = context_->begin_call_(),
                        on_end = std::move(on_end)](std::optional<error> failure, slice answer) {
                         report(on_end(std::move(failure), std::move(answer)));
                       }});
  }

private:
  const processor_context* context_;
  partita::map<K, V> map_;
};

} // namespace partita::detail
