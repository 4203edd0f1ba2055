#pragma once

#include "partita/cluster/jobs/fused_steps.hpp"

namespace partita::detail {

enum class task_order : std::uint8_t {
  init,
  start,
  /// Its own request for a turn has come round.
  turn,
  abort,
};

/// A call that a processor waits for has ended.
struct wait_ended {
  std::optional<error> failure;
};

using task_event = std::variant<task_order, wait_ended, wire::batch, wire::credit>;

/// What a task tells its member.
struct task_report {
  task_id id;
  /// If not, it has been initialized.
  bool is_closed = false;
  std::optional<error> failure = std::nullopt;
};

/// The life of a task: `init`, turns, and `close`. It takes a turn when it has work and waits for
/// no call and no credit, and sizes its turns to take about half a millisecond.
class job_task {
public:
  /// `remind` brings an event back to this task later. Any thread may call it, at any time.
  job_task(job_site site, task_plan plan, std::function<void(task_event)> remind)
      : site_(std::move(site)),
        id_(plan.id),
        remind_(std::move(remind)),
        steps_(site_, std::move(plan)) {}

  /// Nothing may follow the report that it is closed.
  std::optional<task_report> on(task_event event);

private:
  void on(task_order order);
  void on(const wait_ended& call);
  void take_turn();
  task_report close(std::optional<error> failure);

  const job_site site_;
  const task_id id_;
  std::function<void(task_event)> remind_;
  fused_steps steps_;
  std::int64_t budget_ = 16;
  std::size_t waits_ = 0;
  bool has_started_ = false;
  bool is_turn_due_ = false;
};

} // namespace partita::detail
