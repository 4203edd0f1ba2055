#include "partita/cluster/jobs/task.hpp"

#include <fmt/format.h>

namespace partita::detail {

std::optional<task_report> job_task::on(const task_event& event) {
  using kind = task_event::kind;
  std::string_view doing = "complete";
  try {
    switch (event.what) {
    case kind::init:
      doing = "init";
      init();
      return task_report{plan_.id};
    case kind::abort:
      return close(std::nullopt);
    case kind::start:
      has_started_ = true;
      break;
    case kind::turn:
    case kind::wait_ended:
      --waits_;
      if (event.failure) {
        doing = "wait";
        throw error{*event.failure};
      }
      break;
    }
    if (!has_started_ || waits_ != 0 || !proceed())
      return std::nullopt;
  } catch (...) {
    return close(step_failure(plan_.share->name, plan_.host.self,
                              fmt::format("processor {}'s {}", plan_.id.global_index, doing)));
  }
  return close(std::nullopt);
}

void job_task::init() {
  const auto begin_call = [this]() -> call_report {
    ++waits_;
    return [remind = remind_](std::optional<error> failure) {
      remind({task_event::kind::wait_ended, std::move(failure)});
    };
  };
  const auto local_index = plan_.id.global_index - plan_.share->first_index;
  processor_.emplace(std::move(plan_.processor),
                     processor_context{plan_.host, *plan_.share, local_index, begin_call});
}

bool job_task::proceed() {
  auto items = output_.take();
  if (items.empty() && !is_complete_ && processor_) {
    is_complete_ = (*processor_)->complete(output_);
    items = output_.take();
  }
  if (!items.empty()) {
    ++waits_;
    const auto [job, vertex, index] = plan_.id;
    site_.out.send(plan_.submitter, wire::job_output{job, vertex, index, std::move(items)});
  } else if (!is_complete_ && waits_ == 0) {
    ++waits_;
    remind_({task_event::kind::turn});
  }
  return waits_ == 0;
}

task_report job_task::close(std::optional<error> failure) {
  if (processor_)
    processor_->close(fmt::format("processor {}'s close", plan_.id.global_index), failure);
  plan_.processor.reset();
  return {plan_.id, true, std::move(failure)};
}

} // namespace partita::detail
