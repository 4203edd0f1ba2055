#pragma once

#include "partita/actors/jobs/job_book.hpp"
#include "partita/actors/jobs/job_post.hpp"
#include "partita/actors/jobs/ledger_map.hpp"
#include "partita/actors/jobs/task_actors.hpp"
#include "partita/actors/runtime/surroundings.hpp"

namespace partita::detail {

/// All of a node that concerns jobs. It brings each of their messages to the actor that it is for.
/// Any thread may call.
class job_service final : public job_desk {
public:
  /// What it refers to outlives it.
  struct setup {
    caf::actor_system& system;
    census& living;
    const member& self;
    map_opener& maps;
    const catalog& types;
    post& out;
    timekeeper& time;
    std::size_t cores;
    /// What a handle holds to keep the service alive.
    std::function<std::shared_ptr<void>()> owner;
  };

  explicit job_service(setup given);

  job submit(const dag& graph, job_options options);
  job find(job_id id);
  std::vector<job_report> list() const;
  future<job_report> report(job_id id) override;
  future<bool> cancel(job_id id) override;
  future<void> started(const std::shared_ptr<job_state>& state) override;
  future<bool> suspend(job_id id) override;
  future<bool> resume(job_id id) override;

  /// Throws if the message is none of a job's.
  void deliver(member_id from, const wire::message& message);
  void follow(const map_version& map);
  void on_link_up(member_id peer);
  void on_link_down(member_id peer);
  /// The node has long been without a majority.
  void on_stranded();

  bool is_linked_to(member_id peer) const { return post_.is_linked_to(peer); }
  std::size_t processors() const { return tasks_.processors(); }
  void list_unfinished(std::vector<std::string>& found) { book_.list_unfinished(found); }

  /// Ends every wait, and has the actors stop.
  void close();

private:
  std::shared_ptr<job_state> new_state(job_id id) const;
  /// That of the job's other handles here, unless their wait has failed.
  std::shared_ptr<job_state> watched_state(job_id id);
  /// Gives the report from just after the order. It fails for a batch job.
  future<job_report> steer(job_id id, amendment order);
  /// Waits for the suspension that the report shows. False if the job ends first.
  future<bool> await_suspension(const job_report& now);
  std::shared_ptr<promised<void>> await_start(const std::shared_ptr<job_state>& state);
  job handle_to(std::shared_ptr<job_state> state);
  void tell_both(const auto& news) const;

  const setup setup_;
  job_post post_;
  job_book book_;
  ledger_map records_;
  task_actors tasks_;
  caf::actor coordinator_;
  caf::actor member_;
};

} // namespace partita::detail
