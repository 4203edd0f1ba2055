// How a runtime comes and goes, and follows the cluster map.

#include "partita/actors/runtime/runtime.hpp"

#include <malloc.h>
#include <spdlog/logger.h>

namespace partita::detail {

void runtime::join() {
  const auto is_in = [this] { return map() && map()->is_present(self()); };
  const auto deadline = time_->now() + settings_.join_timeout;
  control_.wait_until([&](const membership& own) { return is_in() || own.refusal(); }, deadline);
  if (const auto why = control_.read([&](const membership& own) {
        return is_in() ? std::nullopt : std::optional{own.refusal().value_or(own.hindrance())};
      }))
    throw error{errc::join_failed, to_string(self_) + " could not join: " + *why};
  wait_for_links(self_.role == role::member ? deadline : time_->now() + settings_.failure_timeout);
}

void runtime::wait_for_links(instant deadline) {
  const auto unlinked = [this]() -> std::optional<member> {
    for (const auto& who : map()->members())
      if (!is_linked_to(who.id))
        return who;
    return std::nullopt;
  };
  // Calls would wait for the links anyway, but only those tell which types the others have.
  control_.wait_until([&](const membership&) { return !unlinked(); }, deadline);
  if (const auto who = unlinked(); who && self_.role == role::member) {
    leave();
    throw error{errc::join_failed,
                fmt::format("{} could not join: it has no link to {}; see whether each is reached "
                            "at the address that it advertises, {} and {}",
                            to_string(self_), to_string(*who), self_.address, who->address)};
  }
}

bool runtime::leave() {
  if (!links_ || is_stopping_ || settings_.leave_timeout.count() == 0)
    return !links_ || has_left();
  start_leaving();
  control_.wait_until(&membership::may_stop, time_->now() + settings_.leave_timeout);
  if (!has_left())
    settings_.logger->warn(
        fmt::format("{} stops although the cluster has not taken over from it", to_string(self_)));
  return has_left();
}

void runtime::start_leaving() {
  is_leaving_ = true;
  control_.act([](membership& own) { own.wishes().is_leaving = true; });
}

bool runtime::has_left() const {
  return control_.read([](const membership& own) { return own.has_left(); });
}

bool runtime::may_stop() const {
  return control_.read([](const membership& own) { return own.may_stop(); });
}

subscription runtime::watch(std::function<void(const member_event&)> on_event) {
  auto made = std::make_shared<subscription::element_type>(std::move(on_event));
  const std::scoped_lock lock{mutex_};
  std::erase_if(watchers_, [](const auto& watcher) { return watcher.expired(); });
  watchers_.emplace_back(made);
  return made;
}

std::size_t runtime::reset_lost_partitions() {
  router_.check_open();
  if (!may_block())
    refuse_blocking("resetting partitions", outcome::not_applied);
  if (!health().has_majority)
    throw error{errc::member_lost, "this node reaches no majority, so it cannot tell which "
                                   "partitions are lost; wait, or recover the majority"};
  std::set<wire::chain_at> lost;
  const auto known = map();
  known->for_each_chain([&](chain_id id, const chain& copies) {
    if (known->is_lost(copies))
      lost.insert({id, copies.epoch});
  });
  control_.act([&](membership& own) { own.wishes().resets.insert(lost.begin(), lost.end()); });
  const auto are_reset = [&](const membership&) {
    return std::ranges::none_of(lost, [latest = map()](const wire::chain_at& which) {
      const auto& copies = *latest->find(which.chain);
      return copies.epoch == which.epoch && latest->is_lost(copies);
    });
  };
  if (!control_.wait_until(are_reset, time_->now() + settings_.call_timeout))
    throw error{errc::timeout,
                "the cluster did not reset the lost partitions before the deadline; see "
                "whether this node reaches a majority",
                outcome::unknown};
  return lost.size();
}

void runtime::recover_majority() {
  if (self_.role == role::client)
    throw error{errc::invalid_argument, "a client has no vote; recover the majority on a member"};
  router_.check_open();
  if (!map())
    throw error{errc::invalid_argument,
                "this node has not joined; recover the majority on another"};
  control_.act([](membership& own) {
    if (own.has_leader())
      throw error{errc::invalid_argument,
                  "the cluster has a majority, so there is nothing to recover"};
    own.recover();
  });
}

void runtime::hand_over(wire::chain_at which) {
  pace_meter::stop();
  control_.act([&](membership& own) { own.wishes().handed_over.insert(which); });
}

void runtime::follow(const map_version& map) {
  const auto before = cluster_.exchange(map);
  const map_change change{before.get(), *map};
  homes_.follow(map);
  // The allocator keeps small blocks for itself, unless it is asked once the last has been freed.
  std::shared_ptr<void> witness;
  if (before && before->map_destroyed != map->map_destroyed && is_timed_)
    witness = {nullptr, [](void*) { std::ignore = malloc_trim(0); }};
  // A partition may be keeping messages for a map that it has not heard of.
  const bool has_other_maps = before && before->maps_changed != map->maps_changed;
  map->for_each_chain([&](chain_id id, const chain& copies) {
    if (!change.concerns(id) && !(has_other_maps && id.family == family{}))
      return;
    auto& own = partition_at(id.partition);
    if (own.is_used() || (!copies.target.empty() && copies.primary() == self()))
      own.on_new_map(witness);
  });
  router_.follow(map, change);
  if (links_)
    dial_members(*map);
  jobs_.follow(map);
  if (!before)
    return links_ ? links_->start(*this) : void(); // so nothing arrives before there is a map
  for (const auto& event : events_between(*before, *map)) {
    if (event.who.id != self() && !map->is_present(event.who.id))
      links_->drop(event.who.id);
    if (event.who.role != role::client || event.who.id == self())
      announce(event);
  }
}

void runtime::dial_members(const cluster_map& map) {
  std::set<std::string> addresses;
  for (const auto& node : map.nodes)
    if (node.is_present() && !node.who.address.empty() &&
        node.who.address != self_.address && // which one that has died here may still have
        (self_.address.empty() || self() > node.who.id))
      addresses.insert(node.who.address);
  links_->dial(addresses);
}

void runtime::announce(const member_event& event) {
  using enum member_event::kind;
  if (event.what == lost)
    settings_.logger->warn(fmt::format("lost {}, which has been voted out", to_string(event.who)));
  else
    settings_.logger->info(
        fmt::format("{} has {}", to_string(event.who), event.what == joined ? "joined" : "left"));
  const std::scoped_lock lock{mutex_};
  lost_members_ += event.what == lost ? 1 : 0;
  for (const auto& watcher : watchers_) {
    const auto told = std::make_shared<promised<void>>();
    told->home = executors_.front();
    told->complete(std::nullopt);
    future<void>{told}.then([watcher, event] {
      if (const auto alive = watcher.lock())
        (*alive)(event);
    });
  }
}

void runtime::on_link_up(member_id peer) {
  jobs_.on_link_up(peer);
  for (partition_id id = 0; id < partitions_.size(); ++id)
    if (partition_at(id).is_used())
      partition_at(id).on_link_up(peer);
  router_.on_link_up(peer);
  control_.notify();
}

void runtime::on_link_down(member_id peer) {
  jobs_.on_link_down(peer);
}

} // namespace partita::detail
