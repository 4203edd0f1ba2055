#include "partita/actors/calls/map_core.hpp"

#include "partita/actors/calls/destruction.hpp"
#include "partita/actors/config.hpp"
#include "partita/cluster/store/store_set.hpp"

namespace partita::detail {
namespace {

class slice_call final : public call {
public:
  explicit slice_call(partition_call::handler on_end) : on_end_(std::move(on_end)) {}

  void take(std::string_view result) override { result_ = result; }
  void finish(std::optional<error> failure) noexcept override {
    on_end_(std::move(failure), {std::move(result_), work.from});
  }

private:
  partition_call::handler on_end_;
  std::string result_;
};

} // namespace

map_core::map_core(std::shared_ptr<router> owner, std::shared_ptr<map_state> state,
                   std::chrono::nanoseconds timeout)
    : router_(std::move(owner)),
      state_(std::move(state)),
      partitions_(state_->routes.size()),
      timeout_(timeout) {}

const std::string& map_core::name() const noexcept {
  return state_->definition.name;
}

std::vector<member> map_core::holders_of(key_hash key) const {
  router_->check_open();
  const auto id = state_->id.load(); // first, so that the cluster map is at least as late
  const auto cluster = state_->cluster.get();
  if (id != map_id{} && !cluster->maps.contains(id))
    throw no_such_map().within("map " + in_quotes(name()));
  const auto* copies = cluster->find({key.partition(partitions()), state_->definition.family()});
  return copies != nullptr ? cluster->members(copies->members) : std::vector<member>{};
}

map_core map_core::with_timeout(std::chrono::duration<double> timeout) const {
  return {router_, state_, checked_timeout("a timeout", timeout)};
}

map_core map_core::for_job() const {
  return with_timeout(std::chrono::years{1}).for_reader();
}

map_core map_core::for_reader() const {
  auto made = *this;
  made.is_self_bounded_ = true;
  return made;
}

map_core map_core::for_survivors() const {
  auto made = *this;
  made.skips_lost_ = true;
  return made;
}

bool map_core::skips(partition_id partition) const {
  if (!skips_lost_)
    return false;
  const auto cluster = state_->cluster.get();
  const auto* copies = cluster->find({partition, state_->definition.family()});
  return copies != nullptr && cluster->is_lost(*copies);
}

std::shared_ptr<promised<void>> map_core::destroy(manner how) const {
  check(how);
  return destroy_map(router_, state_, router_->time().now() + timeout_);
}

void map_core::address(call& what, partition_id partition, wire::shape shape,
                       const processor_type* processor) const {
  what.map = state_.get();
  what.processor = processor;
  what.chain = {partition, state_->definition.family()};
  what.is_self_bounded = is_self_bounded_;
  const auto& options = state_->definition.options;
  if (!what.is_read_only() && shape != wire::shape::settle)
    what.min_copies = static_cast<std::uint16_t>(options.min_copies);
  what.is_slow = processor != nullptr && (processor->style.offload || options.store);
  what.work.store = state_->definition.store;
  what.work.processor = processor != nullptr ? processor->id() : type_id{};
  what.work.shape = shape;
}

void map_core::submit(call_ptr what, key_hash key, wire::shape shape,
                      const processor_type& processor, completion& end, manner how) const {
  const auto partition = key.partition(partitions());
  address(*what, partition, shape, &processor);
  what->work.place = key.place();
  state_->meter.begin(*what);
  router_->submit(std::move(what), timeout_, how);
  if (how == manner::asynchronous || !end.is_done())
    end.home = router_->executor_for(partition);
}

void map_core::submit_all(std::span<const call_ptr> parts, const registration* predicate,
                          manner how) const {
  router_->submit_all(parts, predicate, timeout_, how);
}

void map_core::submit(partition_call what) const {
  auto made = std::make_shared<slice_call>(std::move(what.on_end));
  address(*made, what.partition, what.shape, what.processor);
  made->is_one_slice = what.shape != wire::shape::settle;
  made->tied_to = what.planned;
  made->work.from = what.from;
  made->body.append(what.body);
  made->bytes = what.body.size();
  router_->submit(std::move(made), timeout_, manner::asynchronous);
}

std::shared_ptr<executor> map_core::bulk_executor() const {
  return router_->executor_for(0);
}

void map_core::refuse_blocking_call() const {
  refuse_blocking("map " + in_quotes(name()) + ": the call", outcome::not_applied);
}

} // namespace partita::detail
