#include "partita/actors/events/feed_book.hpp"

#include "partita/actors/calls/map_state.hpp"

namespace partita::detail {

void feed_book::add(const std::shared_ptr<feed>& added) {
  const std::scoped_lock lock{mutex_};
  const auto map = added->map().state().shared_from_this();
  const auto known = std::ranges::find(feeds_, map, [](const auto& each) { return each.first; });
  if (known == feeds_.end())
    feeds_.push_back({map, {added}});
  else
    known->second.push_back(added);
}

void feed_book::on(const wire::nudge& nudge) {
  for (const auto& each : living(nudge.map))
    each->on_nudge(nudge.chain.partition, nudge.is_urgent);
}

void feed_book::follow(const map_change& change) {
  for (const auto& each : living()) {
    const auto& map = each->map().state();
    for (partition_id partition = 0; map.id != map_id{} && partition < each->map().partitions();
         ++partition)
      if (change.concerns({partition, map.definition.family()}))
        each->put_off(partition);
  }
}

void feed_book::on_link_up() {
  for (const auto& each : living())
    for (partition_id partition = 0; partition < each->map().partitions(); ++partition)
      each->put_off(partition);
}

void feed_book::tick() {
  for (const auto& each : living())
    each->tick();
}

void feed_book::close(const error& why) {
  for (const auto& each : living())
    each->close(why);
}

std::vector<std::shared_ptr<feed>> feed_book::living(std::optional<map_id> map) {
  std::vector<std::shared_ptr<feed>> found;
  const std::scoped_lock lock{mutex_};
  for (auto& [state, feeds] : feeds_) {
    if (map && state->id != *map)
      continue;
    std::erase_if(feeds, [&](const std::weak_ptr<feed>& each) {
      auto alive = each.lock();
      return !alive || (found.push_back(std::move(alive)), false);
    });
  }
  std::erase_if(feeds_, [](const auto& each) { return each.second.empty(); });
  return found;
}

} // namespace partita::detail
