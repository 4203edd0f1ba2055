#pragma once

#include "partita/actors/runtime/surroundings.hpp"
#include "partita/cluster/membership/membership.hpp"

#include <condition_variable>
#include <mutex>

namespace partita::detail {

/// The membership of a node on its own links, whose thread runs no user's code. Any thread may
/// call.
class control_plane final : private link_listener, private post {
public:
  /// The node around it.
  struct owner {
    /// Is given each new map, in order, and under the plane's lock.
    std::function<void(const map_version&)> follow;
    /// Is told, under the lock too, again and again while the node has long had no leader.
    std::function<void()> on_stranded;
    /// Must not wait.
    std::function<wire::bulletin(const wire::inquiry&)> answer;
  };

  /// `links` is null for a member with no open port. The keeper, if any, outlives it.
  control_plane(membership::setup given, std::shared_ptr<transport> links, timekeeper& time,
                owner node);

  void start();
  /// Nothing happens after that.
  void stop();

  /// Lets `action` change the membership, and does what follows from that.
  void act(const std::function<void(membership&)>& action);

  auto read(const auto& question) const {
    const std::scoped_lock lock{mutex_};
    return question(membership_);
  }

  /// False at the deadline, or once it has stopped. `is_reached` runs under the lock.
  bool wait_until(const std::function<bool(const membership&)>& is_reached, instant deadline);

  /// Has those that wait look again.
  void notify();

private:
  /// True if they bring a new map.
  bool carry_out(membership::orders next);

  void send(member_id to, const wire::message& what) override;
  void on_frames(member_id from, std::span<const std::string_view> payloads) override;
  void on_link_up(member_id peer) override;
  void on_link_down(member_id peer) override;
  void on_refused(const std::string& address, const std::string& why) override;
  void on_alarm() override;

  const std::shared_ptr<transport> links_;
  timekeeper& time_;
  const owner node_;
  keeper* const keeper_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  membership membership_;
  membership::orders standing_;
  bool is_stopped_ = false;
};

} // namespace partita::detail
