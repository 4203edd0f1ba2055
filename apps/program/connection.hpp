#pragma once

#include <partita/actors/admin/visitor.hpp>
#include <partita/actors/node.hpp>

namespace partita::program {

using detail::survey;

/// A command's way into a cluster. It only visits, until something takes a client.
class connection {
public:
  /// `settings` may be a member's. Each wait is held to their `call_timeout`.
  explicit connection(config settings);

  /// Throws `member_lost` unless a node that has joined answers.
  survey look();

  /// Joins when it is first called. Throws `join_failed` if the cluster has no leader.
  const node& client();

  /// False if the cluster has never had a job. Asking for them would then make their map.
  bool has_jobs();

  detail::visitor& visitor() noexcept { return visitor_; }
  std::chrono::milliseconds timeout() const noexcept { return settings_.call_timeout; }

private:
  config settings_;
  detail::visitor visitor_;
  std::optional<node> client_;
};

/// Its name, or else its address.
std::string label(const member& who);

/// Why the nodes have no leader.
std::string hindrance(const survey& seen);

} // namespace partita::program
