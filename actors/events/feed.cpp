#include "partita/actors/events/feed.hpp"

#include "partita/actors/calls/router.hpp"

#include <spdlog/logger.h>

namespace partita::detail {
namespace {

bool may_pass(errc code) {
  return code == errc::timeout || code == errc::member_lost || code == errc::overloaded;
}

} // namespace

void feed::walk(const page& whole, const auto& visit) {
  iarchive in{whole.bytes};
  const auto head = in.read<wire::journal_page>();
  const auto origin = head.start.origin;
  if (const sighting gap{whole.partition, {}, event_kind::reset}; head.is_reset)
    visit(head.start, &gap);
  if (const sighting gap{whole.partition, {}, event_kind::lost, head.lost}; head.lost != 0)
    visit({origin, head.start.next + head.lost}, &gap);
  while (!in.at_end()) {
    const auto number = in.read<std::uint64_t>();
    const sighting seen{whole.partition, in.read<bytes_view>().bytes};
    visit({origin, number + 1}, &seen);
  }
  visit({origin, head.end}, nullptr);
}

feed::feed(setup given)
    : setup_(std::move(given)),
      readings_(setup_.marks.size()),
      unanswered_(setup_.only ? 1 : readings_.size()) {
  started->home = ended->home = map().bulk_executor();
}

void feed::follow(venue where, handler on_event) {
  venue_ = std::move(where);
  on_event_ = std::move(on_event);
  follows_ = true;
  await_pages();
  map().owner().feeds().add(shared_from_this());
  start();
}

void feed::start() {
  for (partition_id partition = 0; partition < readings_.size(); ++partition)
    on_nudge(partition, true);
}

void feed::on_nudge(partition_id partition, bool is_urgent) {
  if (!is_wanted(partition))
    return;
  std::unique_lock lock{mutex_};
  readings_[partition].has_news = true;
  readings_[partition].is_urgent |= is_urgent;
  consider(partition, std::move(lock));
}

void feed::put_off(partition_id partition) {
  if (!is_wanted(partition))
    return;
  const std::scoped_lock lock{mutex_};
  readings_[partition].has_news = true;
  wait_for_tick(partition);
}

void feed::wait_for_tick(partition_id partition) {
  if (!std::exchange(readings_[partition].is_put_off, true))
    put_off_.push_back(partition);
  map().owner().time().request_tick();
}

void feed::consider(partition_id partition, std::unique_lock<std::mutex> lock, bool is_its_turn) {
  auto& own = readings_[partition];
  if (own.is_busy || !own.has_news || is_closed_ || !(follows_ || own.is_first))
    return;
  // A partition that is written all the time waits its turn, and is not read for each event.
  const auto now = map().owner().time().now();
  if (!own.is_urgent &&
      (now < own.last + timekeeper::tick_period || (!is_its_turn && !put_off_.empty())))
    return wait_for_tick(partition);
  own = {.is_busy = true, .is_first = own.is_first, .is_put_off = own.is_put_off, .last = now};
  const wire::journal_query query{setup_.marks[partition],
                                  follows_ ? map().owner().self() : member_id{}};
  lock.unlock();
  map().submit({std::nullopt, partition, wire::shape::events, nullptr, 0,
                to_bytes(query) + setup_.sieve,
                [self = shared_from_this(), partition](std::optional<error> failure, slice answer) {
                  self->on_answer(partition, std::move(failure), std::move(answer.bytes));
                }});
}

void feed::tick() {
  constexpr std::size_t reads_per_tick = 64;
  std::unique_lock lock{mutex_};
  for (auto count = std::min(reads_per_tick, put_off_.size()); count != 0; --count) {
    const auto partition = put_off_.front();
    put_off_.pop_front();
    readings_[partition].is_put_off = false;
    consider(partition, std::move(lock), true);
    lock = std::unique_lock{mutex_};
  }
  if (!put_off_.empty())
    map().owner().time().request_tick();
}

void feed::on_answer(partition_id partition, std::optional<error> failure, std::string bytes) {
  std::unique_lock lock{mutex_};
  auto& own = readings_[partition];
  if (failure) {
    // A lost partition is read again when the cluster map changes.
    if (own.is_first || (!may_pass(failure->code()) && failure->code() != errc::partition_lost))
      return lock.unlock(), close(std::move(failure));
    own.is_busy = false;
    own.has_news |= may_pass(failure->code());
    return consider(partition, std::move(lock));
  }
  if (is_closed_)
    return;
  iarchive in{bytes};
  const auto head = in.read<wire::journal_page>();
  own.has_news |= head.has_more;
  own.is_urgent |= head.has_more;
  const bool is_blank = in.at_end() && head.lost == 0 && !head.is_reset;
  // A single read looks on until it has found something, so that nothing means that there is none.
  const bool looks_on = !follows_ && is_blank && head.has_more;
  const bool has_started = !looks_on && std::exchange(own.is_first, false) && --unanswered_ == 0;
  std::shared_ptr<promised<void>> bell;
  setup_.marks[partition] = head.is_reset ? setup_.marks[partition] : head.start;
  if (is_blank) {
    setup_.marks[partition].next = head.end;
    own.is_busy = false;
  } else {
    pages_.push_back({partition, std::move(bytes)});
    bell = std::move(bell_);
  }
  lock.unlock();
  if (has_started)
    started->complete(std::nullopt);
  if (bell)
    bell->complete(std::nullopt);
  consider(partition, std::unique_lock{mutex_});
}

void feed::await_pages() {
  const auto bell = std::make_shared<promised<void>>();
  // An actor that has quit drops the delivery, which ends the feed.
  auto end = [alive = shared_from_this()](feed* undelivered) { undelivered->close(std::nullopt); };
  bell->when_done(venue_(), [due = std::unique_ptr<feed, decltype(end)>{this, end}]() mutable {
    auto* self = due.release();
    if (is_abandoning)
      return;
    const std::scoped_lock delivering{self->delivery_};
    self->deliver([&](const sighting& seen) {
      try {
        self->on_event_(seen);
      } catch (...) {
        self->map().owner().log().warn(fmt::format("a listener of map {} failed on an event: {}",
                                                   in_quotes(self->map().name()),
                                                   current_error(errc::processor_failed).what()));
      }
    });
    if (self->is_closed_)
      self->on_event_ = nullptr;
    else
      self->await_pages();
  });
  std::unique_lock lock{mutex_};
  if (pages_.empty() && !is_closed_) {
    bell_ = bell;
    return;
  }
  lock.unlock();
  bell->complete(std::nullopt);
}

std::size_t feed::undelivered() const {
  const std::scoped_lock lock{mutex_};
  std::size_t count = 0;
  for (const auto& each : pages_)
    walk(each, [&](wire::journal_mark, const sighting* seen) { count += seen != nullptr ? 1 : 0; });
  return count;
}

void feed::deliver(const handler& on_event) {
  std::unique_lock lock{mutex_};
  const auto ready = std::exchange(pages_, {});
  lock.unlock();
  for (const auto& each : ready) {
    deliver(each, on_event);
    std::unique_lock again{mutex_};
    readings_[each.partition].is_busy = false;
    consider(each.partition, std::move(again));
  }
}

void feed::deliver(const page& whole, const handler& on_event) {
  walk(whole, [&](wire::journal_mark past, const sighting* seen) {
    if (is_closed_)
      return;
    std::unique_lock lock{mutex_};
    setup_.marks[whole.partition] = past;
    lock.unlock();
    if (seen != nullptr)
      on_event(*seen);
  });
}

void feed::stop() {
  close(std::nullopt);
  const std::scoped_lock after_any_delivery{delivery_};
}

void feed::close(std::optional<error> why) {
  std::unique_lock lock{mutex_};
  if (is_closed_.exchange(true))
    return;
  const auto bell = std::move(bell_);
  const bool has_started = unanswered_ == 0;
  pages_.clear();
  lock.unlock();
  if (has_started && why && why->code() != errc::closed && why->code() != errc::no_map)
    map().owner().log().warn(fmt::format("a listener has ended: {}", why->what()));
  if (!has_started)
    started->complete(why.value_or(error{errc::closed, "the listener was stopped"}));
  if (bell)
    bell->complete(std::nullopt);
  ended->complete(std::move(why));
}

std::vector<wire::journal_mark> feed::marks() const {
  const std::scoped_lock lock{mutex_};
  return setup_.marks;
}

} // namespace partita::detail
