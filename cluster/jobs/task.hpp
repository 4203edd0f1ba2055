#pragma once

#include "partita/cluster/jobs/fused_steps.hpp"

namespace partita::detail {

enum class task_order : std::uint8_t {
  init,
  start,
  /// Its own request for a turn has come round.
  turn,
  /// Its source has rested.
  wake,
  abort,
};

/// A call that a processor or only a snapshot waits for has ended.
struct wait_ended {
  std::optional<error> failure;
  bool is_store = false;
};

using task_event = std::variant<task_order, wait_ended, wire::batch, wire::credit, wire::steer_job>;

/// What a task tells its member.
struct task_report {
  enum class kind : std::uint8_t { initialized, saved, exhausted, closed };

  task_id id;
  kind what = kind::initialized;
  std::optional<error> failure = std::nullopt;
  wire::job_saved saved = {};
};

/// What a task asks of its actor.
struct task_host {
  /// Brings an event back to the task. Any thread may call it, at any time.
  std::function<void(task_event)> remind;
  /// Brings it a `wake` after so long.
  std::function<void(std::chrono::nanoseconds)> wake_after;
  /// Nothing may follow the report that it is closed.
  std::function<void(task_report)> report;
};

/// The life of a task: `init`, turns, and `close`. It takes a turn when it has work and waits for
/// no call and no credit, and sizes its turns to take about half a millisecond.
class job_task {
public:
  job_task(job_site site, task_plan plan, task_host host)
      : site_(std::move(site)),
        id_(plan.id),
        host_(std::move(host)),
        steps_(site_, std::move(plan)) {}

  void on(task_event event);

private:
  void on(task_order order);
  void on(const wait_ended& call);
  call_report report_for(bool is_store) const;
  void take_turn();
  void follow(stream_pilot& pilot);
  void close(std::optional<error> failure);

  const job_site site_;
  const task_id id_;
  const task_host host_;
  fused_steps steps_;
  std::int64_t budget_ = 16;
  std::size_t waits_ = 0;
  std::size_t stores_ = 0;
  bool has_told_of_end_ = false;
  bool has_started_ = false;
  bool is_turn_due_ = false;
};

} // namespace partita::detail
