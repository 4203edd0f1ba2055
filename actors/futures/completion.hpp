#pragma once

#include "partita/actors/futures/this_thread.hpp"
#include "partita/processors/routine.hpp"

#include <atomic>
#include <mutex>

namespace partita::detail {

class completion;
class executor;

/// Work that waits for a call to end.
class continuation {
public:
  virtual ~continuation() = default;
  virtual void run() = 0;

private:
  friend class completion;

  std::shared_ptr<executor> where_;
  std::unique_ptr<continuation> earlier_;
};

/// Runs continuations, in the order in which they were posted.
class executor {
public:
  virtual ~executor() = default;
  virtual void post(std::unique_ptr<continuation> work) = 0;

  /// The thread is about to sleep for `awaited`, which is at home here.
  virtual void before_sleep(const completion& /*awaited*/) {}

  /// Is told in that way of what has no home, such as a coroutine. Only the harness sets it.
  static inline thread_local constinit executor* for_the_homeless = nullptr;
};

/// The end of a call, which threads can wait for and continuations can follow.
class completion {
public:
  completion() = default;
  completion(const completion&) = delete;
  completion& operator=(const completion&) = delete;

  bool is_done() const noexcept { return (state_.load(std::memory_order_acquire) & done) != 0; }

  /// Whether a thread or a continuation waits for it.
  bool is_awaited() const noexcept {
    return (state_.load(std::memory_order_acquire) & (has_sleeper | has_continuations)) != 0;
  }

  /// As `is_done`, and lets `wait` pass on any thread once this has been true.
  bool check() noexcept;

  /// Throws `blocking_call` on a thread that must not block, unless the end has been seen. It does
  /// so even if the call happens to have ended, so that the mistake shows on the first run.
  void wait();

  /// Once, after the value has been stored.
  void complete(std::optional<error> failure) noexcept;

  /// Requires that it is done.
  const std::optional<error>& failure() const noexcept { return failure_; }

  /// Runs `work` on `where` after the end. With no executor, it runs on the thread at hand.
  template <class F>
  void when_done(std::shared_ptr<executor> where, F work) {
    struct holder final : continuation {
      explicit holder(F&& f) : held(std::move(f)) {}
      void run() override { held(); }
      F held;
    };
    attach(std::move(where), std::make_unique<holder>(std::move(work)));
  }

  /// Notes that more than one party may read the value, so that nobody moves it away.
  void share() noexcept { state_.fetch_or(shared, std::memory_order_relaxed); }
  bool is_shared() const noexcept { return (state_.load(std::memory_order_relaxed) & shared) != 0; }

  /// Where `then` and `co_await` resume.
  std::shared_ptr<executor> home;

protected:
  ~completion() = default;

private:
  static constexpr std::uint32_t done = 1;
  static constexpr std::uint32_t has_sleeper = 2;
  static constexpr std::uint32_t has_continuations = 4;
  static constexpr std::uint32_t seen = 8;
  static constexpr std::uint32_t shared = 16;

  void attach(std::shared_ptr<executor> where, std::unique_ptr<continuation> work);
  void release(std::unique_ptr<continuation> work) noexcept;

  std::atomic<std::uint32_t> state_{0};
  std::optional<error> failure_;
  std::mutex mutex_;
  std::unique_ptr<continuation> latest_;
};

/// While one lasts, the threads that wait for what its thread completes sleep on. They are woken
/// together at the end, to find many results and not one.
class wake_later {
public:
  wake_later() noexcept : outer_(std::exchange(current, this)) {}
  wake_later(const wake_later&) = delete;
  wake_later& operator=(const wake_later&) = delete;
  ~wake_later();

private:
  friend class completion;

  static inline thread_local constinit wake_later* current = nullptr;

  wake_later* outer_;
  std::array<std::atomic<std::uint32_t>*, 16> words_{};
  std::size_t count_ = 0;
};

/// A completion with a value.
template <class R>
class promised : public completion {
public:
  /// Waits, and gives the value to its only reader. Throws the failure.
  R take() {
    wait();
    throw_if_failed();
    if constexpr (!std::is_void_v<R>)
      return std::move(stored());
  }

  /// Requires that it is done. Throws the failure.
  R read() {
    throw_if_failed();
    if constexpr (!std::is_void_v<R>)
      return stored();
  }

  /// Requires that it has succeeded.
  auto& stored() noexcept { return *value; } // NOLINT(bugprone-unchecked-optional-access)

  void throw_if_failed() const {
    if (const auto& why = failure())
      throw error{*why};
  }

  result_holder<R> value;
};

/// Throws `blocking_call`.
[[noreturn]] void refuse_blocking(std::string_view what, outcome so_far);

} // namespace partita::detail
