#pragma once

#include "partita/actors/jobs/job_state.hpp"
#include "partita/cluster/post.hpp"

namespace partita::detail {

/// The unfinished jobs that this node waits for. It keeps the coordinator told of them, and takes
/// the items that they send to their submitter. Any thread may call.
class job_book {
public:
  job_book(member_id self, post& out) : self_(self), out_(out) {}

  /// Gives the state that the job has here already, if any. Throws `closed` or `overloaded`.
  std::shared_ptr<job_state> enter(std::shared_ptr<job_state> state);

  /// Has the coordinator read the job's record, which now exists or has changed.
  void watch(job_id id);

  using milestone = std::function<bool(const job_report&)>;
  /// Ends once a report has reached it, or else fails when the wait for the job ends.
  std::shared_ptr<promised<void>> await(job_state& state, milestone is_reached);

  void on(member_id from, const wire::batch& output);
  void on(const wire::job_news& news);

  void follow(map_version map);
  void on_link_up(member_id peer);

  /// Ends the wait for one job or for all, which may go on.
  void give_up(std::optional<job_id> only, const error& why);

  void list_unfinished(std::vector<std::string>& found);

  /// Gives up every job, now and from now on.
  void close();

private:
  struct waiter {
    milestone is_reached;
    std::shared_ptr<promised<void>> end;
  };

  struct awaited {
    std::shared_ptr<job_state> state;
    bool is_watched = false;
    std::list<waiter> waiters = {};
  };

  static void end(awaited& job, const std::optional<error>& failure);
  /// Has it end with the job.
  static void hand_to_the_end(job_state& state, waiter left);

  /// Requires the lock.
  void send_watch(job_id id) const;
  void send_watches() const;

  const member_id self_;
  post& out_;
  std::mutex mutex_;
  map_version map_;
  std::map<job_id, awaited> jobs_;
  bool is_closed_ = false;
};

} // namespace partita::detail
