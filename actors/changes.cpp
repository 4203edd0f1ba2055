#include "partita/actors/changes.hpp"

#include "partita/actors/calls/map_state.hpp"
#include "partita/actors/runtime/caf.hpp"

#include <fmt/format.h>

namespace partita {

listener::listener(std::shared_ptr<detail::feed> running)
    : feed_(running.get(), [running](detail::feed* last) mutable {
        last->stop();
        running.reset();
      }) {}

future<void> listener::started() const {
  return future{checked().started};
}

future<void> listener::ended() const {
  return future{checked().ended};
}

bookmark listener::position() const {
  return {checked().marks()};
}

void listener::stop() const {
  if (feed_)
    feed_->stop();
}

detail::feed& listener::checked() const {
  if (!feed_)
    throw error{errc::invalid_argument, "the listener is empty, or was moved from"};
  return *feed_;
}

namespace detail {

changes_core::changes_core(const map_core& whole, std::string no_key)
    : map(whole.for_reader()),
      key(std::move(no_key)),
      marks_(map.partitions(), {.next = wire::journal_mark::latest}) {
  if (map.state().definition.options.journal == 0)
    throw error{errc::invalid_argument,
                fmt::format("map {} keeps no events; open it with an option such as "
                            "{{.journal = 10'000}}",
                            in_quotes(map.name()))};
}

void changes_core::start_at(std::vector<wire::journal_mark> marks) {
  if (marks.size() != marks_.size())
    throw error{errc::invalid_argument,
                fmt::format("the bookmark is for {} partitions, and the cluster has {}",
                            marks.size(), marks_.size())};
  marks_ = std::move(marks);
  is_resumed_ = true;
}

std::shared_ptr<feed> changes_core::make_feed() const {
  for (partition_id partition = 0; is_resumed_ && partition < marks_.size(); ++partition)
    if (only.value_or(partition) == partition &&
        marks_[partition].next == wire::journal_mark::latest)
      throw error{errc::invalid_argument,
                  "the bookmark is from a reader of one key, or one that had not started, and has "
                  "no place in the other partitions"};
  return std::make_shared<feed>(feed::setup{map, key + predicate.bytes, marks_, only});
}

listener changes_core::listen(caf::scheduled_actor* self, feed::handler on_event) const {
  const auto source = make_feed();
  listener handle{source};
  if (self != nullptr)
    on_event = [self, own = source.get(), inner = std::move(on_event)](const feed::sighting& seen) {
      inner(seen);
      if (is_quitting(*self))
        own->close(std::nullopt);
    };
  source->follow(
      [self, grid = map.bulk_executor()] { return self != nullptr ? inbox_for_one(self) : grid; },
      std::move(on_event));
  if (self == nullptr && may_block())
    handle.started().get();
  return handle;
}

std::shared_ptr<feed> changes_core::read_once() const {
  auto source = make_feed();
  source->start();
  return source;
}

} // namespace detail
} // namespace partita
