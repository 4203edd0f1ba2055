#pragma once

#include "partita/actors/job.hpp"
#include "partita/cluster/post.hpp"

namespace partita::detail {

/// The unfinished jobs that this node has submitted. Any thread may call.
class job_book {
public:
  job_book(const partition_table& table, post& out)
      : table_(table), out_(out), coordinator_(table.members().front().id) {}

  /// Whatever goes wrong fails the job.
  job submit(const dag& graph, job_id id, std::shared_ptr<executor> home);

  void on(member_id from, const wire::job_output& output);
  void on(member_id from, const wire::job_finished& finished);

  /// Fails the jobs of the old one.
  void on_new_coordinator(member_id coordinator);

  void list_unfinished(std::vector<std::string>& found);

  /// Fails every job, now and from now on.
  void close();

private:
  void fail_all(std::unique_lock<std::mutex> lock, const error& why);

  const partition_table& table_;
  post& out_;
  std::mutex mutex_;
  member_id coordinator_;
  std::map<job_id, std::shared_ptr<job_state>> jobs_;
  bool is_closed_ = false;
};

} // namespace partita::detail
