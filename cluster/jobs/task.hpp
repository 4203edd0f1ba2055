#pragma once

#include "partita/cluster/jobs/opened.hpp"

namespace partita::detail {

/// Which processor of which job.
struct task_id {
  job_id job{};
  std::uint32_t vertex = 0;
  std::uint32_t global_index = 0;

  auto operator<=>(const task_id&) const = default;
};

/// All that it takes to run one processor.
struct task_plan {
  task_id id;
  member_id submitter{};
  job_host host;
  std::shared_ptr<const wire::assignment> share;
  std::unique_ptr<processor_step> processor;
};

/// What happens to a task.
struct task_event {
  enum class kind : std::uint8_t {
    init,
    start,
    /// Its own request for another turn has come round.
    turn,
    /// A call that it waits for has ended, or the submitter has answered its output.
    wait_ended,
    abort,
  };

  kind what;
  std::optional<error> failure = std::nullopt;
};

/// What a task tells its member.
struct task_report {
  task_id id;
  /// If not, it has been initialized.
  bool is_closed = false;
  std::optional<error> failure = std::nullopt;
};

/// The life of one processor: `init`, turns of `complete`, and `close`. It takes a turn only when
/// the output and the calls of the last one have been answered.
class job_task {
public:
  /// `remind` brings an event back to this task later. Any thread may call it, at any time.
  job_task(job_site site, task_plan plan, std::function<void(task_event)> remind)
      : site_(std::move(site)), plan_(std::move(plan)), remind_(std::move(remind)) {}

  /// Nothing may follow the report that it is closed.
  std::optional<task_report> on(const task_event& event);

private:
  void init();
  /// Whether the processor is done.
  bool proceed();
  task_report close(std::optional<error> failure);

  job_site site_;
  task_plan plan_;
  std::function<void(task_event)> remind_;
  std::optional<opened<processor_step, processor_context>> processor_;
  output output_;
  std::size_t waits_ = 0;
  bool has_started_ = false;
  bool is_complete_ = false;
};

} // namespace partita::detail
