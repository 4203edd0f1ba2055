#include "partita/actors/runtime/runtime.hpp"

#include <boost/container/static_vector.hpp>
#include <spdlog/logger.h>

#include <algorithm>

namespace partita::detail {
namespace {

membership::setup membership_of(const config& settings, const member& self,
                                std::vector<std::string> seeds, const catalog& types,
                                std::uint64_t seed, keeper* outside) {
  return {self,
          std::move(seeds),
          settings.join_only,
          settings.partitions,
          settings.failure_timeout,
          types.ids(),
          seed,
          outside};
}

} // namespace

runtime::runtime(caf::actor_system& system, setup parts)
    : system_(system),
      settings_(std::move(parts.settings)),
      types_(std::move(parts.types)),
      self_(std::move(parts.self)),
      time_(std::move(parts.time)),
      links_(std::move(parts.links)),
      keeper_(std::move(parts.keeper)),
      in_flight_(std::make_shared<admission>(settings_.max_calls_in_flight)),
      meter_(!settings_.metrics.empty()),
      homes_(self(), settings_.memory_limit, types_),
      is_timed_(has_threads(system)),
      slow_(*settings_.logger, settings_.slow_processor),
      backlog_(system, actors_, parts.cores, *time_, links_.get()),
      offloaded_(system, actors_, settings_.offload_threads),
      router_(
          {cluster_, self(), links_.get(), *time_, *in_flight_, types_, *settings_.logger, meter_,
           is_leaving_},
          [this](const auto& wish) { control_.act([&](membership& own) { wish(own.wishes()); }); },
          partitions_, executors_),
      jobs_({system, actors_, self_, *this, types_, *this, *time_, parts.cores,
             [this] { return std::shared_ptr<void>{shared_from_this()}; }}),
      control_(
          membership_of(settings_, self_, std::move(parts.seeds), types_, random(), keeper_.get()),
          std::move(parts.control_links), *time_,
          {[this](const map_version& map) { follow(map); }, [this] { jobs_.on_stranded(); },
           [this](const wire::inquiry& asked) { return answer(asked); }}) {
  const partition_context shared{*this,
                                 *time_,
                                 *settings_.logger,
                                 is_timed_ ? &slow_ : nullptr,
                                 backlog_,
                                 ledger_map::store()};
  for (partition_id id = 0; id < settings_.partitions; ++id)
    partitions_.push_back(spawn_quietly<partition_actor>(system, actors_, shared, id));
  while (executors_.size() < parts.cores)
    executors_.push_back(grid_executor::spawn(system, executor_actors_, in_flight_, time_, links_));
  time_->start([this] { router_.on_tick(); });
  control_.start();
}

void runtime::close() {
  if (is_stopping_.exchange(true))
    return;
  control_.stop();
  if (links_)
    links_->stop();
  time_->stop();
  router_.close();
  jobs_.close();
  backlog_.stop();
  offloaded_.stop();
  for (partition_id id = 0; id < partitions_.size(); ++id)
    partition_at(id).stop();
}

void runtime::stop() {
  close();
  wait_for(actors_);
  for (const auto& executor : executors_)
    executor->stop();
  wait_for(executor_actors_);
}

void runtime::wait_for(census& actors) {
  time_->before_sleep([&] { return actors.size() == 0; }, instant::max());
  actors.wait_until_empty();
}

std::vector<std::string> runtime::unfinished() {
  std::vector<std::string> found;
  router_.list_unfinished(found);
  jobs_.list_unfinished(found);
  return found;
}

map_core runtime::open_map(std::string_view name, const store_type& type,
                           const map_options& options) {
  if (name == ledger_name && type.id() != ledger_map::store())
    throw error{errc::invalid_argument, "the map " + in_quotes(name) + " is the grid's own"};
  return {{shared_from_this(), &router_},
          router_.open(name, type, options, settings_.call_timeout),
          settings_.call_timeout};
}

map_core runtime::existing_map(std::string_view name) {
  const auto known = map();
  const auto* found = known->find_map(name);
  if (found == nullptr)
    throw error{errc::no_map, "the cluster has no map " + excerpt(name)};
  return {{shared_from_this(), &router_},
          router_.open(found->second, settings_.call_timeout),
          settings_.call_timeout};
}

std::optional<map_options> runtime::options_of(std::string_view name) const {
  const auto known = map();
  const auto* found = known->find_map(name);
  return found != nullptr ? std::optional{found->second.options} : std::nullopt;
}

void runtime::send(member_id to, const wire::message& what) {
  pace_meter::stop();
  if (to == self())
    deliver(self(), what, {});
  else
    links_->send(to, what);
}

void runtime::on_frames(member_id from, std::span<const std::string_view> payloads) {
  boost::container::static_vector<wire::message, wire::frame_reader::most_at_once> messages;
  for (const auto payload : payloads)
    wire::read_message(payload, messages.emplace_back());
  // A look-up mostly waits for memory, and several can wait side by side.
  if (messages.size() > 2)
    for (const auto step : {lookup_step::index, lookup_step::row})
      for (const auto& message : messages)
        prefetch(message, step);
  for (std::size_t i = 0; i < messages.size(); ++i)
    deliver(from, messages[i], payloads[i]);
}

void runtime::prefetch(const wire::message& message, lookup_step step) const {
  if (const auto* request = std::get_if<wire::request>(&message))
    partition_at(request->chain.partition).prefetch(request->chain, request->work, step);
  else if (const auto* update = std::get_if<wire::update>(&message);
           update != nullptr && update->action != wire::action::pass)
    partition_at(update->chain.partition).prefetch(update->chain, update->work, step);
}

partition_actor& runtime::partition_at(partition_id id) const {
  return actor_behind<partition_actor>(partitions_.at(id));
}

void runtime::deliver(member_id from, const wire::message& message, std::string_view payload) {
  using namespace wire;
  std::visit(
      [&]<class T>(const T& content) {
        if constexpr (one_of<T, request, update, confirmation, divergence, transfer, receipt,
                             crowding>)
          partition_at(content.chain.partition).deliver(message, payload);
        else if constexpr (one_of<T, reply>)
          router_.on(content);
        else if constexpr (one_of<T, nudge>)
          router_.feeds().on(content);
        else
          jobs_.deliver(from, message);
      },
      message);
}

void runtime::offload(partition_id partition, std::function<void()> work,
                      std::function<void()> then) {
  offloaded_.post({std::move(work), [&owner = partition_at(partition), then = std::move(then)] {
                     owner.take_back(then);
                   }});
}

void runtime::report(const wire::divergence& what) {
  std::unique_lock lock{mutex_};
  ++repairs_;
  if (!divergent_.insert(what.processor).second)
    return;
  lock.unlock();
  const auto* type = types_.find(what.processor);
  if (type != nullptr)
    settings_.logger->warn(
        fmt::format("{} did not repeat itself on its backup, {}: {}. The copies agree all the "
                    "same, as each partition that sees this ships its values from then on",
                    type->label(), map()->name_of(what.backup), what.cause));
}

} // namespace partita::detail
