#pragma once

// All that a member takes from the world outside: the network, time and chance.

#include "partita/cluster/post.hpp"

#include <utility>

namespace partita::detail {

class processor_type;

using condition = std::function<bool()>;

/// What a transport tells its node, one thing at a time.
class link_listener {
public:
  /// Throws if one of them makes no sense.
  virtual void on_frames(member_id from, std::span<const std::string_view> payloads) = 0;
  /// Messages in both directions arrive from now on. Earlier ones may have been lost.
  virtual void on_link_up(member_id peer) = 0;
  virtual void on_link_down(member_id peer) = 0;
  /// What answers at an address that it dials will not have this node.
  virtual void on_refused(const std::string& /*address*/, const std::string& /*why*/) {}
  virtual void on_alarm() {}

protected:
  ~link_listener() = default;
};

/// The links of one plane. What is sent to a node with no link is dropped. Any thread may call.
class transport : public post {
public:
  virtual ~transport() = default;

  virtual void start(link_listener& node) = 0;

  /// Keeps dialling these, and no others. Links that are up stay, and any node may dial this one.
  virtual void dial(const std::set<std::string>& addresses) = 0;
  /// Closes the link.
  virtual void drop(member_id peer) = 0;

  /// Asks for one `on_alarm`, in place of any that is due.
  virtual void set_alarm(std::chrono::milliseconds delay) = 0;

  /// Whether the link is up, and not so far behind that new calls should wait.
  virtual bool has_room_for(member_id peer) const noexcept = 0;

  /// False if the peer's program had not registered `type` when its link came up.
  virtual bool knows(member_id peer, type_id type) const noexcept = 0;

  /// Writes what has been sent, on this thread.
  virtual void flush() noexcept = 0;

  /// Takes over from a caller that has sent a call while `corked`, and will not wait for it. The
  /// call is written at once if few of the node's `unanswered` calls are under way. Otherwise it
  /// goes with others: when an answer comes, when there are many, or at the next flush.
  virtual void gather(std::size_t /*unanswered*/) {}
  /// Flushes, if any call has been left to wait so.
  virtual void flush_gathered() noexcept {}

  /// Takes over from one that will wait. Its thread writes the call, unless so many are under way
  /// that the links' thread had better write several at once.
  virtual void hurry(std::size_t /*unanswered*/) {}

  /// Closes every link. The listener hears nothing after that.
  virtual void stop() = 0;
};

/// While one lasts, what its thread sends wakes nobody, and stays until somebody flushes.
class corked {
public:
  explicit corked(const transport* links) noexcept : outer_(std::exchange(current, links)) {}
  corked(const corked&) = delete;
  corked& operator=(const corked&) = delete;
  ~corked() { current = outer_; }

  static bool holds(const transport* links) noexcept { return current == links; }

private:
  static inline thread_local constinit const transport* current = nullptr;

  const transport* outer_;
};

/// Clocks and chance. Any thread may call.
class timekeeper {
public:
  static constexpr std::chrono::milliseconds tick_period{5};

  virtual ~timekeeper() = default;

  virtual instant now() const noexcept = 0;
  virtual timestamp wall_time() const noexcept = 0;
  virtual std::uint64_t random() noexcept = 0;

  /// Whether a small call may run on a borrowed thread. `type` is null if it runs no processor.
  virtual bool is_quick(const processor_type* type) noexcept = 0;

  /// The thread is about to sleep until `is_reached` or `deadline`. The harness, which has no other
  /// thread, runs its cluster until then, and throws if that time can never come.
  virtual void before_sleep(const condition& is_reached, instant deadline) = 0;

  /// Asks for one tick, a `tick_period` from now. Nobody asks while the member is idle.
  virtual void request_tick() = 0;

  virtual void start(std::function<void()> on_tick) = 0;
  /// It does not tick after that.
  virtual void stop() = 0;
};

/// The real clocks, and a thread that ticks. It runs no processor and no continuation, so deadlines
/// pass even while those hold every worker.
std::unique_ptr<timekeeper> make_system_timekeeper();

} // namespace partita::detail
