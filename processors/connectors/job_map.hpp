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

/// The body of a scan that gives every entry.
std::string all_values();

/// A map as the built-in stages use it: its calls have no deadline, and may be to one partition.
class any_job_map {
public:
  using handler = std::function<std::optional<error>(std::optional<error>, slice)>;

  explicit any_job_map(const processor_context& of_stage) noexcept : context(of_stage) {}
  virtual ~any_job_map() = default;

  /// The processor waits for the call, and fails with it if `on_end` gives a failure. `processor`
  /// is null if it runs none.
  void call(const processor_type* processor, partition_id partition, wire::shape shape, cursor from,
            std::string_view body, handler on_end) const;

  /// Once the processor has its next turn, the result has the answer.
  std::shared_ptr<slice> ask(const processor_type* processor, partition_id partition,
                             wire::shape shape, cursor from, std::string_view body) const;

  const processor_context& context;

private:
  virtual void submit(partition_call what) const = 0;
};

template <class K, class V>
class job_map final : public any_job_map {
public:
  job_map(const processor_context& of_stage, const map_name& which)
      : any_job_map(of_stage),
        map_(partita::map<K, V>::for_job(insider::host(of_stage).maps, which.name, which.options,
                                         !which.is_written)) {}

  const partita::map<K, V>& handle() const noexcept { return map_; }

  /// Asks for a slice of its entries.
  std::shared_ptr<slice> scan(partition_id partition, wire::shape shape, cursor from) const {
    return ask(&routine_for<K, V, builtin::get>::type(), partition, shape, from, all_values());
  }

private:
  void submit(partition_call what) const override { map_.core_.submit(std::move(what)); }

  partita::map<K, V> map_;
};

} // namespace partita::detail
