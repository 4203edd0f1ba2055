#include "partita/actors/calls/partition_actor.hpp"

#include "partita/actors/calls/courtesy.hpp"
#include "partita/actors/futures/this_thread.hpp"

#include <spdlog/logger.h>

#include <thread>

namespace partita::detail {
namespace {

void relax() noexcept {
#ifdef __x86_64__
  __builtin_ia32_pause();
#else
  std::this_thread::yield();
#endif
}

} // namespace

void partition_actor::work(const auto& action) {
  if (context_.host.is_stopping())
    return;
  if (!is_used_.load(std::memory_order_relaxed)) [[unlikely]]
    is_used_ = true;
  const on_duty working{duty::partition};
  try {
    action(state());
  } catch (...) {
    context_.log.error(fmt::format("a partition dropped a message: {}",
                                   current_error(errc::processor_failed).what()));
  }
}

void partition_actor::post(auto content, effort expected) {
  if (!expected.can_wait)
    return post(std::move(content));
  const bool was_idle = try_take_turn(*this);
  send_mail(this, std::move(content));
  if (was_idle)
    context_.backlog.add(*this);
}

void partition_actor::wake(std::chrono::nanoseconds delay) {
  // CAF's timers cannot be cancelled, so there is at most one for each power of two, and a long
  // delay takes several. The longest bounds how late a jump of the clock is seen.
  using ticks = std::chrono::duration<std::int64_t, std::ratio<4, 1000>>;
  constexpr std::int64_t longest = 1 << 13;
  const auto count = std::clamp<std::int64_t>(std::chrono::ceil<ticks>(delay).count(), 0, longest);
  const auto span = count == 0 ? 0 : std::bit_floor(std::max(2U, static_cast<unsigned>(count)));
  const auto which = std::max(span, 1U);
  if ((alarms_.fetch_or(which) & which) != 0)
    return;
  if (span == 0)
    post(alarm{which});
  else
    send_mail_later(*this, ticks{span}, alarm{which});
}

void partition_actor::as_borrower(const auto& action) {
  owed.may_owe = true;
  action();
  owed.may_owe = false;
}

void partition_actor::ask_for_room(map_id map) {
  if (owed.may_owe && owed.asked == nullptr)
    owed = {true, this, map};
  else
    wake({});
}

void partition_actor::make_room_as_owed() {
  constexpr int most_relays = 16;
  for (int relays = 0; owed.asked != nullptr; ++relays) {
    auto& asked = *std::exchange(owed.asked, nullptr);
    if (relays == most_relays || !try_take_turn(asked))
      return asked.wake({});
    as_borrower(
        [&] { asked.work([map = owed.map](partition& copies) { copies.make_room(map); }); });
    end_turn(asked);
  }
}

void partition_actor::turn::run(const wire::request& request, call& local) const {
  as_borrower([&] {
    owner_->handle(request, local.live(), effort_of(request.work, local.processor, local.bytes));
  });
}

bool partition_actor::turn::try_at_once(call& local, primary::outcome_at_once& made) const {
  bool has_run = false;
  const auto attempt = [&](partition& copies) {
    if (const auto* copy = copies.recent(local.chain.family);
        copy != nullptr && local.work.shape == wire::shape::key)
      copy->stores.prefetch(local.work, lookup_step::row);
    if (auto* head = copies.primary_for(local.chain.family); head != nullptr && head->is_alone()) {
      pace_meter meter{local.processor, effort_of(local.work, nullptr, local.bytes).entries};
      head->run_at_once(local.work, local.live(), made);
      owner_->count(local.work);
      owner_->note_time(local.processor, meter.finish());
      has_run = true;
    }
  };
  as_borrower([&] { owner_->work(attempt); });
  return has_run;
}

bool partition_actor::may_lend_to(const call& local) const noexcept {
  return current_duty != duty::partition &&
         suits_a_borrowed_thread(effort_of(local.work, local.processor, local.bytes));
}

partition_actor::turn partition_actor::try_borrow(const call& local, bool patience) {
  if (!may_lend_to(local))
    return {};
  // Backing off lets one borrower make many calls while the actor is in its cache.
  constexpr int longest_pause = 1024;
  for (int pause = 16; !try_take_turn(*this); pause *= 2) {
    if (!patience || pause > longest_pause)
      return {};
    for (int i = 0; i < pause; ++i)
      relax();
  }
  return turn{this};
}

partition_actor::turn partition_actor::try_overtake(const call& local) {
  if (queued() == 1 && may_lend_to(local) && is_deferred_.load() && is_deferred_.exchange(false))
    return turn{this, true};
  return {};
}

void partition_actor::defer_again() {
  context_.backlog.add(*this);
  if (queued() > 1) // which could not take it out meanwhile
    leave_backlog();
}

bool partition_actor::queue(const wire::request& request, call_ptr local) {
  if (!has_room())
    return false;
  queued_.add(local->bytes);
  const auto expected = effort_of(request.work, local->processor, local->bytes);
  post(local_call{request, std::move(local)}, expected);
  return true;
}

void partition_actor::deliver(const wire::message& message, std::string_view payload) {
  const auto expected = effort_of(message, context_.host.types());
  if (suits_a_borrowed_thread(expected) && try_take_turn(*this)) {
    const turn taken{this};
    return handle(message, nullptr, expected);
  }
  // Only calls are turned away. The primary's window bounds all else.
  if (const auto* request = std::get_if<wire::request>(&message); request != nullptr && !has_room())
    return context_.host.send(request->ticket.caller, wire::turned_away(*request));
  queued_.add(payload.size());
  post(remote_message{std::string{payload}}, expected);
}

void partition_actor::take_back(const std::function<void()>& then) {
  // In the harness this is a step of its own, so that faults can come before it.
  if (context_.slow == nullptr || !try_take_turn(*this))
    return post(homecoming{then});
  const turn taken{this};
  welcome(then);
}

void partition_actor::welcome(const std::function<void()>& then) {
  work([&](partition& copies) {
    then();
    copies.on_wake();
  });
}

void partition_actor::prefetch(chain_id chain, const wire::work& work, lookup_step step) {
  if (work.shape != wire::shape::key || !try_take_turn(*this))
    return;
  const turn taken{this};
  if (const auto* copy = state().recent(chain.family))
    copy->stores.prefetch(work, step);
}

caf::behavior partition_actor::make_behavior() {
  return {
      [this](mail<local_call>& letter) {
        auto& [request, source] = letter.content;
        queued_.remove(source->bytes);
        handle(request, source->live(), effort_of(request.work, source->processor, source->bytes));
      },
      [this](mail<remote_message>& letter) {
        queued_.remove(letter.content.payload.size());
        const auto message = wire::read_message(letter.content.payload);
        handle(message, nullptr, effort_of(message, context_.host.types()));
      },
      [this](mail<news>& letter) {
        work([link = letter.content.link](partition& copies) {
          link ? copies.on_link_up(*link) : copies.catch_up();
        });
      },
      [this](mail<alarm>& letter) {
        alarms_ &= ~letter.content.which;
        work([](partition& copies) { copies.on_wake(); });
      },
      [this](mail<homecoming>& letter) { welcome(letter.content.then); },
      [this](mail<stop_order>&) { quit(); },
  };
}

bool partition_actor::has_room() const noexcept {
  return queued_.is_below(limits::mailbox_calls, limits::mailbox_bytes);
}

void partition_actor::handle(const wire::message& message, live_operation* live, effort expected) {
  if (const auto* request = std::get_if<wire::request>(&message);
      request != nullptr && count(request->work) && request->work.shape == wire::shape::key)
    courtesy::note_call();
  work([&](partition& copies) {
    copies.catch_up();
    pace_meter meter{expected.processor, expected.entries};
    if (expected.sliced != nullptr && context_.slow != nullptr)
      return handle_slice(copies, message, *expected.sliced);
    copies.handle(message, live);
    note_time(expected.processor, meter.finish());
  });
}

void partition_actor::handle_slice(partition& copies, const wire::message& message,
                                   const processor_type& type) const {
  const auto entries = type.slice_entries.load(std::memory_order_relaxed);
  const auto start = context_.time.now();
  copies.handle(message);
  const auto took = context_.time.now() - start;
  if (std::holds_alternative<wire::request>(message))
    adapt_slices(type, entries, took);
  note_time(&type, took);
}

} // namespace partita::detail
