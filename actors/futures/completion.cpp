#include "partita/actors/futures/completion.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace partita::detail {
namespace {

// `std::atomic::wait` spins and yields before it sleeps, which takes the core from the very thread
// that the answer has to come from.
void futex(std::atomic<std::uint32_t>* word, int operation, std::uint32_t value) noexcept {
  syscall(SYS_futex, word, operation, value, nullptr, nullptr, 0);
}

} // namespace

bool completion::check() noexcept {
  const auto state = state_.load(std::memory_order_acquire);
  if ((state & (done | seen)) == done)
    state_.fetch_or(seen, std::memory_order_relaxed);
  return (state & done) != 0;
}

void completion::wait() {
  if (!may_block() && (state_.load(std::memory_order_acquire) & seen) == 0)
    refuse_blocking("waiting for a future", outcome::unknown);
  if (!is_done())
    if (auto* host = home ? home.get() : executor::for_the_homeless)
      host->before_sleep(*this);
  while (!check()) {
    const auto state = state_.fetch_or(has_sleeper, std::memory_order_release) | has_sleeper;
    if ((state & done) == 0)
      futex(&state_, FUTEX_WAIT_PRIVATE, state);
  }
}

void completion::complete(std::optional<error> failure) noexcept {
  if (failure)
    failure_ = std::move(failure);
  const auto before = state_.fetch_or(done, std::memory_order_acq_rel);
  if ((before & has_sleeper) != 0) {
    if (auto* batch = wake_later::current; batch != nullptr && batch->count_ < batch->words_.size())
      batch->words_[batch->count_++] = &state_;
    else
      futex(&state_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }
  if ((before & has_continuations) == 0)
    return;
  std::unique_ptr<continuation> oldest;
  {
    const std::scoped_lock lock{mutex_};
    while (auto work = std::move(latest_)) {
      latest_ = std::exchange(work->earlier_, std::move(oldest));
      oldest = std::move(work);
    }
  }
  while (auto work = std::move(oldest)) {
    oldest = std::move(work->earlier_);
    release(std::move(work));
  }
}

void completion::attach(std::shared_ptr<executor> where, std::unique_ptr<continuation> work) {
  work->where_ = std::move(where);
  if (!is_done()) {
    const std::scoped_lock lock{mutex_};
    if ((state_.fetch_or(has_continuations, std::memory_order_acq_rel) & done) == 0) {
      work->earlier_ = std::move(latest_);
      latest_ = std::move(work);
      return;
    }
  }
  release(std::move(work));
}

void completion::release(std::unique_ptr<continuation> work) noexcept {
  check();
  if (const auto where = std::move(work->where_))
    where->post(std::move(work));
  else
    work->run();
}

wake_later::~wake_later() {
  current = outer_;
  // A word may have been freed. The kernel takes only its address, and sleepers check why they
  // woke.
  for (auto* word : std::span{words_}.first(count_))
    futex(word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void refuse_blocking(std::string_view what, outcome so_far) {
  throw error{errc::blocking_call,
              fmt::format("{} would block an entry processor, a continuation or a scheduled actor, "
                          "which could deadlock; use an asynchronous call with then() or co_await",
                          what),
              so_far};
}

} // namespace partita::detail
