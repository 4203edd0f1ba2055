#include "partita/cluster/jobs/task.hpp"

#include <algorithm>

namespace partita::detail {

std::optional<task_report> job_task::on(task_event event) {
  const auto* order = std::get_if<task_order>(&event);
  if (order != nullptr && *order == task_order::abort)
    return close(std::nullopt);
  try {
    std::visit(
        [this]<class T>(T& content) {
          if constexpr (std::is_same_v<T, wire::batch> || std::is_same_v<T, wire::credit>)
            steps_.on(std::move(content));
          else
            on(std::as_const(content));
        },
        event);
  } catch (...) {
    return close(steps_.describe_failure());
  }
  if (order != nullptr && *order == task_order::init)
    return task_report{id_};
  if (!has_started_ || waits_ != 0)
    return std::nullopt;
  if (steps_.is_done())
    return close(std::nullopt);
  if (steps_.has_work() && !std::exchange(is_turn_due_, true))
    remind_(task_order::turn);
  return std::nullopt;
}

void job_task::on(task_order order) {
  has_started_ |= order == task_order::start;
  if (order == task_order::turn)
    take_turn();
  if (order == task_order::init)
    steps_.init([this]() -> call_report {
      ++waits_;
      steps_.end_turn();
      return [remind = remind_](std::optional<error> failure) {
        remind(wait_ended{std::move(failure)});
      };
    });
}

void job_task::on(const wait_ended& call) {
  --waits_;
  if (call.failure)
    throw error{*call.failure};
}

void job_task::take_turn() {
  constexpr std::chrono::microseconds ideal{500};
  constexpr std::int64_t most_items = 32'768;
  is_turn_due_ = false;
  const auto start = site_.now();
  const bool is_used_up = steps_.take_turn(budget_);
  if (const auto took = site_.now() - start; took > 2 * ideal)
    budget_ = std::max<std::int64_t>(1, budget_ * ideal / took);
  else if (is_used_up && took < ideal / 2)
    budget_ = std::min(most_items, 2 * budget_);
}

task_report job_task::close(std::optional<error> failure) {
  steps_.close(failure);
  return {id_, true, std::move(failure)};
}

} // namespace partita::detail
