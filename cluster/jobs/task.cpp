#include "partita/cluster/jobs/task.hpp"

#include <algorithm>

namespace partita::detail {

void job_task::on(task_event event) {
  const auto* order = std::get_if<task_order>(&event);
  if (order != nullptr && *order == task_order::abort)
    return close(std::nullopt);
  try {
    std::visit(
        [this]<class T>(T& content) {
          if constexpr (one_of<T, task_order, wait_ended>)
            on(std::as_const(content));
          else
            steps_.on(std::move(content));
        },
        event);
  } catch (...) {
    return close(steps_.describe_failure());
  }
  if (order != nullptr && *order == task_order::init)
    return host_.report({id_});
  if (auto* pilot = steps_.pilot())
    follow(*pilot);
  if (!has_started_ || waits_ != 0)
    return;
  if (steps_.is_done())
    return close(std::nullopt);
  if (steps_.has_work() && !std::exchange(is_turn_due_, true))
    host_.remind(task_order::turn);
}

void job_task::on(task_order order) {
  has_started_ |= order == task_order::start;
  if (order == task_order::turn)
    take_turn();
  if (order == task_order::wake)
    steps_.pilot()->wake();
  if (order == task_order::init)
    steps_.init([this] { return ++waits_, steps_.end_turn(), report_for(false); },
                [this] { return ++stores_, report_for(true); });
}

void job_task::on(const wait_ended& call) {
  --(call.is_store ? stores_ : waits_);
  if (call.failure)
    throw error{*call.failure};
}

call_report job_task::report_for(bool is_store) const {
  return [remind = host_.remind, is_store](std::optional<error> failure) {
    remind(wait_ended{std::move(failure), is_store});
  };
}

void job_task::follow(stream_pilot& pilot) {
  if (const auto rest = pilot.take_rest())
    host_.wake_after(*rest);
  if (auto saved = stores_ == 0 ? steps_.take_saved() : std::nullopt)
    host_.report({id_, task_report::kind::saved, std::nullopt, std::move(*saved)});
  if (pilot.is_exhausted() && !std::exchange(has_told_of_end_, true))
    host_.report({id_, task_report::kind::exhausted});
}

void job_task::take_turn() {
  constexpr std::chrono::microseconds ideal{500};
  constexpr std::int64_t most_items = 32'768;
  is_turn_due_ = false;
  const auto start = site_.time.steady();
  const bool is_used_up = steps_.take_turn(budget_);
  if (const auto took = site_.time.steady() - start; took > 2 * ideal)
    budget_ = std::max<std::int64_t>(1, budget_ * ideal / took);
  else if (is_used_up && took < ideal / 2)
    budget_ = std::min(most_items, 2 * budget_);
}

void job_task::close(std::optional<error> failure) {
  steps_.close(failure);
  host_.report({id_, task_report::kind::closed, std::move(failure)});
}

} // namespace partita::detail
