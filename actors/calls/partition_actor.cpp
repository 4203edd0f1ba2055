#include "partita/actors/calls/partition_actor.hpp"

#include "partita/actors/futures/this_thread.hpp"

#include <spdlog/logger.h>

#include <thread>

namespace partita::detail {
namespace {

constexpr std::size_t small_bytes = 256 * limits::kib;
constexpr std::int32_t few_keys = 32;

effort effort_of(const wire::work& work, const processor_type* processor, std::size_t bytes) {
  // A list of keys starts with their number, which takes one byte if they are few.
  const std::int32_t keys = work.shape == wire::shape::keys && !work.body.bytes.empty()
                                ? static_cast<std::uint8_t>(work.body.bytes.front())
                                : 1;
  if (work.shape == wire::shape::scan || work.shape == wire::shape::settle || keys > few_keys ||
      bytes > small_bytes)
    return {.is_small = false};
  return {work.shape == wire::shape::stage ? nullptr : processor, keys};
}

effort effort_of(const wire::message& message, const catalog& types) {
  const wire::work* work = nullptr;
  if (const auto* request = std::get_if<wire::request>(&message)) {
    work = &request->work;
  } else if (const auto* update = std::get_if<wire::update>(&message)) {
    if (update->action == wire::action::pass)
      return {};
    work = &update->work;
  } else {
    return {.is_small = std::holds_alternative<wire::confirmation>(message)};
  }
  return effort_of(*work, find_processor(types, work->processor), work->body.bytes.size());
}

void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  std::this_thread::yield();
#endif
}

} // namespace

void partition_actor::work(const auto& action) {
  if (host_.is_stopping())
    return;
  if (!is_used_.load(std::memory_order_relaxed)) [[unlikely]]
    is_used_ = true;
  const on_duty working{duty::partition};
  try {
    action(state());
  } catch (...) {
    log_.error("a partition dropped a message: {}", current_error(errc::processor_failed).what());
  }
}

void partition_actor::turn::run(const wire::request& request, call& local) const {
  owner_->handle(request, local.live(), effort_of(request.work, local.processor, local.bytes));
}

bool partition_actor::turn::try_at_once(call& local, live_operation& live,
                                        std::optional<error>& failure) const {
  bool has_run = false;
  owner_->work([&](partition& copies) {
    if (auto* head = copies.primary_for(local.chain.family); head != nullptr && head->is_alone()) {
      const pace_meter meter{local.processor, 1};
      failure = head->run_at_once(local.work, live);
      has_run = true;
    }
  });
  return has_run;
}

partition_actor::turn partition_actor::try_borrow(const call& local, bool patience) {
  if (current_duty == duty::partition ||
      !suits_a_borrowed_thread(effort_of(local.work, local.processor, local.bytes)))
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

bool partition_actor::queue(const wire::request& request, call_ptr local) {
  if (!has_room())
    return false;
  queued_.add(local->bytes);
  send_mail(this, local_call{request, std::move(local)});
  return true;
}

void partition_actor::deliver(const wire::message& message, std::string_view payload) {
  const auto expected = effort_of(message, host_.types());
  if (suits_a_borrowed_thread(expected) && try_take_turn(*this)) {
    const turn taken{this};
    return handle(message, nullptr, expected);
  }
  // Only calls are turned away. The primary's window bounds all else.
  if (const auto* request = std::get_if<wire::request>(&message); request != nullptr && !has_room())
    return host_.send(request->ticket.caller, wire::turned_away(*request));
  queued_.add(payload.size());
  send_mail(this, remote_message{std::string{payload}});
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
        handle(message, nullptr, effort_of(message, host_.types()));
      },
      [this](mail<news>& letter) {
        work([link = letter.content.link](partition& copies) {
          link ? copies.on_link_up(*link) : copies.catch_up();
        });
      },
      [this](mail<stop_order>&) { quit(); },
  };
}

bool partition_actor::has_room() const noexcept {
  return queued_.is_below(limits::mailbox_calls, limits::mailbox_bytes);
}

void partition_actor::handle(const wire::message& message, live_operation* live, effort expected) {
  work([&](partition& copies) {
    copies.catch_up();
    const pace_meter meter{expected.processor, expected.entries};
    copies.handle(message, live);
  });
}

} // namespace partita::detail
