#include "partita/cluster/jobs/stream_pilot.hpp"

#include <numeric>

namespace partita::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds shortest_rest = 1ms;
constexpr std::chrono::nanoseconds longest_rest = 32ms;
/// How long a source keeps a watermark to itself that closes no fixed window.
constexpr std::chrono::nanoseconds longest_silence = 25ms;

} // namespace

stream_pilot::stream_pilot(const run_layout& layout, task_link& task, watermark_merger* producers)
    : task_(task), producers_(producers) {
  task.snapshot = layout.plan.decided.committed.number + 1;
  for (const auto& each : layout.plan.vertices)
    grain_ = timestamp::duration{std::gcd(grain_.count(), each.stream.grain.count())};
}

void stream_pilot::on(const wire::steer_job& order) {
  if (order.step == wire::steering::finish)
    is_to_finish_ = true;
  else if (producers_ == nullptr)
    ordered_ = order;
}

std::optional<sweep> stream_pilot::after(reading done) {
  auto& inputs = task_.inputs;
  const bool has_nothing = !done.has_emitted && !done.has_called;
  const auto asked = std::exchange(task_.pause, std::nullopt);
  if (done.has_emitted)
    back_off_ = {};
  is_exhausted_ = done.has_ended;
  if (is_exhausted_) {
    for (std::size_t input = 0; input < inputs.inputs_.size(); ++input)
      inputs.end(input);
  } else if (asked || has_nothing) {
    back_off_ = std::clamp(2 * back_off_, shortest_rest, longest_rest);
    rest_ = std::clamp(asked.value_or(back_off_), 0ns, longest_rest);
    is_resting_ = true;
    if (!task_.are_inputs_named)
      inputs.caught_up(0);
  }
  const auto mark = news(false);
  return mark || done.has_emitted ? std::optional{sweep{mark}} : std::nullopt;
}

sweep stream_pilot::take_barrier() {
  const auto order = std::exchange(ordered_, std::nullopt).value_or(wire::steer_job{});
  is_stopped_ = order.step == wire::steering::save_last;
  return {news(true), order.snapshot};
}

std::optional<sweep> stream_pilot::after_batch(std::uint64_t barrier, bool follows) {
  const auto mark = news(true);
  return mark || barrier != 0 || !follows ? std::optional{sweep{mark, barrier}} : std::nullopt;
}

std::optional<wire::watermark> stream_pilot::news(bool is_urgent) {
  if (producers_ == nullptr && !task_.inputs.rule_)
    return std::nullopt;
  auto& merger = producers_ != nullptr ? *producers_ : task_.inputs.merger_;
  const auto mark = producers_ != nullptr ? merger.merge() : task_.inputs.merge();
  const bool is_still_idle = mark.state == wire::watermark::flow::idle && merger.take_round();
  if (mark == told_ && !is_still_idle)
    return std::nullopt;
  const auto now = task_.time.steady();
  const bool closes_a_window = grain_.count() != 0 && mark.time.time_since_epoch() / grain_ !=
                                                          told_.time.time_since_epoch() / grain_;
  if (!is_urgent && !is_still_idle && !closes_a_window && mark.state == told_.state &&
      now - told_at_ < longest_silence)
    return std::nullopt;
  told_at_ = now;
  return told_ = mark;
}

} // namespace partita::detail
