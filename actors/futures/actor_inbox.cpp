// Runs continuations inside users' own actors, whatever their behavior is.

#include "partita/actors/futures/continuation_queue.hpp"
#include "partita/actors/futures/coroutines.hpp"
#include "partita/actors/runtime/caf.hpp"

#include <unordered_map>

namespace partita::detail {
namespace {

/// The continuations of one actor. They share one pending response, because CAF searches an actor's
/// pending responses one by one. Like any pending response, it keeps the actor alive.
class actor_inbox final : public continuation_queue {
public:
  /// Held by the actor's response handler alone, so it goes when the actor quits.
  using lease = std::shared_ptr<actor_inbox>;

  explicit actor_inbox(caf::scheduled_actor& self) : self_(self), address_(self.ctrl()) {}

  static std::shared_ptr<actor_inbox> expecting_one_more(caf::scheduled_actor& self) {
    auto& [mutex, inboxes] = shard_of(self);
    std::unique_lock lock{mutex};
    auto& known = inboxes[&self];
    const bool is_new = !known;
    auto inbox = is_new ? known = std::make_shared<actor_inbox>(self) : known;
    lock.unlock();
    if (is_new)
      inbox->listen(lease{inbox.get(), [](actor_inbox* ended) { ended->end(); }});
    ++inbox->expected_;
    return inbox;
  }

private:
  struct shard {
    std::mutex mutex;
    std::unordered_map<const void*, std::shared_ptr<actor_inbox>> inboxes;
  };

  static shard& shard_of(const caf::scheduled_actor& self) {
    static auto& shards = *new std::array<shard, 64>; // outlives static actor systems
    return shards[self.id() % shards.size()];
  }

  void listen(lease held) {
    response_ = expect_response(self_, [this, held = std::move(held)] { run(held); });
  }

  void run(lease held) { // NOLINT(performance-unnecessary-value-param): quitting drops the original
    constexpr std::size_t most_in_one_turn = 256;
    batch ready;
    for (std::size_t ran = 0; ran < most_in_one_turn && (take(ready), !ready.empty());) {
      for (const auto& work : ready) {
        --expected_;
        ++ran;
        work->run();
        if (is_quitting(self_))
          return;
      }
    }
    if (expected_ != 0) {
      listen(std::move(held));
      rest();
    }
  }

  void end() {
    auto& [mutex, inboxes] = shard_of(self_);
    std::unique_lock lock{mutex};
    const auto last_reference = inboxes.extract(&self_);
    lock.unlock();
    close();
    address_.reset();
  }

  void wake() override { respond(address_, response_); }
  void refuse(std::unique_ptr<continuation> /*its actor is gone*/) override {}

  caf::scheduled_actor& self_;
  caf::strong_actor_ptr address_;
  caf::message_id response_;
  std::size_t expected_ = 0;
};

} // namespace

std::shared_ptr<executor> inbox_for_one(caf::scheduled_actor* self) {
  return actor_inbox::expecting_one_more(*self);
}

} // namespace partita::detail
