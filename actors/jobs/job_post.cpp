#include "partita/actors/jobs/job_post.hpp"

namespace partita::detail {

void job_post::send(member_id to, const wire::message& what) {
  if (to == self_)
    return out_.send(to, what);
  const std::scoped_lock lock{mutex_};
  if (linked_.contains(to))
    out_.send(to, what);
  else
    waiting_[to].push_back(what);
}

void job_post::on_link_up(member_id peer) {
  const std::scoped_lock lock{mutex_};
  linked_.insert(peer);
  if (const auto held = waiting_.extract(peer))
    for (const auto& message : held.mapped())
      out_.send(peer, message);
}

void job_post::on_link_down(member_id peer) {
  const std::scoped_lock lock{mutex_};
  linked_.erase(peer);
}

void job_post::drop_absent(const cluster_map& map) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(waiting_, [&](const auto& each) { return !map.is_present(each.first); });
}

bool job_post::is_linked_to(member_id peer) const {
  const std::scoped_lock lock{mutex_};
  return peer == self_ || linked_.contains(peer);
}

} // namespace partita::detail
