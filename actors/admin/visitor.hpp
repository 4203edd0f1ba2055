#pragma once

#include "partita/actors/config.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/cluster/membership/keeper.hpp"

#include <condition_variable>
#include <mutex>

namespace partita::detail {

/// What the nodes of a cluster have said at one time.
struct survey {
  /// The latest that any of them has. Null if none has joined.
  map_version map;
  std::map<member_id, wire::bulletin> answers;

  /// The members and witnesses of the map that have not answered.
  std::vector<member> silent() const;
  /// The node that says that it leads, if any.
  std::optional<member_id> leader() const;
};

/// Asks the nodes of a cluster without joining it, and so also when it has no majority.
class visitor final : private link_listener {
public:
  /// Looks at the seeds and in the etcd of `settings`. With no cluster name, it takes any.
  explicit visitor(config settings);
  visitor(const visitor&) = delete;
  visitor& operator=(const visitor&) = delete;
  ~visitor();

  /// Gives the others a second once one has answered. Throws `member_lost` if none does within
  /// the `join_timeout`, and `join_failed` if it is refused.
  survey ask_all();

  /// The next survey throws if the node refuses.
  void order_recovery(member_id who);

private:
  void on_frames(member_id from, std::span<const std::string_view> payloads) override;
  void on_link_up(member_id peer) override;
  void on_link_down(member_id peer) override;
  void on_refused(const std::string& address, const std::string& why) override;
  void on(const keeper::reading& reading);
  void dial();

  const std::chrono::milliseconds timeout_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::set<std::string> seeds_;
  /// By etcd. All are asked, as they might not be one cluster.
  std::map<member_id, std::string> listed_;
  std::set<member_id> linked_;
  std::uint64_t number_ = 0;
  survey latest_;
  std::optional<error> refusal_;
  std::string etcd_trouble_;
  std::shared_ptr<transport> links_;
  std::shared_ptr<keeper> etcd_;
};

} // namespace partita::detail
