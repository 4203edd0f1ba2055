#pragma once

#include "partita/cluster/post.hpp"

#include <mutex>

namespace partita::detail {

/// Keeps the messages of jobs, which nobody would send again, until their link is up. Any thread
/// may call.
class job_post final : public post {
public:
  job_post(member_id self, post& out) : self_(self), out_(out) {}

  void send(member_id to, const wire::message& what) override;

  void on_link_up(member_id peer);
  void on_link_down(member_id peer);

  /// Drops what waits for nodes that are not present.
  void drop_absent(const cluster_map& map);

  bool is_linked_to(member_id peer) const;

private:
  member_id self_;
  post& out_;
  mutable std::mutex mutex_;
  std::set<member_id> linked_;
  std::map<member_id, std::vector<wire::message>> waiting_;
};

} // namespace partita::detail
