#include "partita/actors/calls/pace.hpp"
#include "partita/actors/futures/this_thread.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/messages/hash.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

namespace partita::detail {
namespace {

class system_timekeeper final : public timekeeper {
public:
  instant now() const noexcept override { return std::chrono::steady_clock::now(); }
  timestamp wall_time() const noexcept override { return std::chrono::system_clock::now(); }
  std::uint64_t random() noexcept override { return dice{++seed_}.roll(); }

  bool is_quick(const processor_type* type) noexcept override {
    return type == nullptr || has_been_quick(*type);
  }

  void before_sleep(const condition& /*is_reached*/, instant /*deadline*/) override {}

  void request_tick() override {
    if (is_requested_.load() || is_requested_.exchange(true))
      return;
    const std::scoped_lock lock{mutex_};
    changed_.notify_one();
  }

  void start(std::function<void()> on_tick) override {
    thread_ = std::jthread{[this, on_tick = std::move(on_tick)](const std::stop_token& stop) {
      current_duty = duty::partition; // it must not be lent to one
      while (wait_for_tick(stop))
        on_tick();
    }};
  }

  void stop() override { thread_ = {}; }

private:
  static std::uint64_t draw_seed() {
    std::random_device entropy;
    return std::uniform_int_distribution<std::uint64_t>{}(entropy);
  }

  bool wait_for_tick(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, stop, [&] { return is_requested_.load(); });
    changed_.wait_for(lock, stop, tick_period, [] { return false; });
    is_requested_ = false;
    return !stop.stop_requested();
  }

  std::atomic<std::uint64_t> seed_{draw_seed()};
  std::atomic<bool> is_requested_{false};
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::jthread thread_;
};

} // namespace

std::unique_ptr<timekeeper> make_system_timekeeper() {
  return std::make_unique<system_timekeeper>();
}

} // namespace partita::detail
