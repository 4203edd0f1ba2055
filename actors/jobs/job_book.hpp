#pragma once

#include "partita/actors/job.hpp"
#include "partita/actors/runtime/current_map.hpp"
#include "partita/cluster/post.hpp"

namespace partita::detail {

/// The unfinished jobs that this node has submitted. Any thread may call.
class job_book {
public:
  job_book(const current_map& cluster, post& out) : cluster_(cluster), out_(out) {}

  /// Whatever goes wrong fails the job.
  job submit(const dag& graph, job_id id, std::shared_ptr<executor> home);

  void on(member_id from, const wire::job_output& output);
  void on(member_id from, const wire::job_finished& finished);

  /// Fails the jobs that it coordinates.
  void on_lost(member_id who, const error& why);

  void list_unfinished(std::vector<std::string>& found);

  /// Fails every job, now and from now on.
  void close();

private:
  /// Those of one coordinator, or all.
  void fail(std::optional<member_id> coordinator, const error& why);

  const current_map& cluster_;
  post& out_;
  std::mutex mutex_;
  std::map<job_id, std::shared_ptr<job_state>> jobs_;
  bool is_closed_ = false;
};

} // namespace partita::detail
