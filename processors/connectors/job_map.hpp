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
        map_(partita::map<K, V>::for_job(insider::host(context).maps, which.name, which.options,
                                         !which.is_written)) {}

  const partita::map<K, V>& handle() const noexcept { return map_; }
  std::size_t partitions() const noexcept { return context_->table().size(); }

  using handler = std::function<std::optional<error>(std::optional<error>, slice)>;

  /// The processor waits for the call, and fails with it if `on_end` gives a failure. `P` is its
  /// entry processor, if it has one.
  template <class... P>
  void call(partition_id partition, wire::shape shape, cursor from, std::string_view body,
            handler on_end) const {
    const processor_type* processor = nullptr;
    ((processor = &routine_for<K, V, P>::type()), ...);
    map_.core_.submit({insider::host(*context_).planned, partition, shape, processor, from, body,
                       [report = insider::task(*context_).begin_call(),
                        on_end = std::move(on_end)](std::optional<error> failure, slice answer) {
                         report(on_end(std::move(failure), std::move(answer)));
                       }});
  }

  /// Once the processor has its next turn, the result has the answer.
  template <class... P>
  std::shared_ptr<slice> ask(partition_id partition, wire::shape shape, cursor from,
                             std::string_view body) const {
    auto into = std::make_shared<slice>();
    call<P...>(partition, shape, from, body,
               [into](const std::optional<error>& failure, slice answer) {
                 return *into = std::move(answer), failure;
               });
    return into;
  }

private:
  const processor_context* context_;
  partita::map<K, V> map_;
};

} // namespace partita::detail
