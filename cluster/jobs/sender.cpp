#include "partita/cluster/jobs/sender.hpp"

namespace partita::detail {
namespace {

std::size_t bytes_of(const wire::message& batch) {
  return std::get<wire::batch>(batch).items.size();
}

} // namespace

sender::sender(const setup& given, run_layout::route way)
    : lanes(way.lanes.size(), std::move(way.by_partition), given.producer,
            given.layout.plan.edges[given.edge].is_timed ? &given.turn.time : nullptr),
      run_(given.layout.plan.run),
      out_(given.out),
      turn_(given.turn),
      account_(given.account),
      by_lane_(std::move(way.lanes)) {
  const auto& layout = given.layout;
  const auto& edge = layout.plan.edges[given.edge];
  const auto to_task = edge.is_output() ? edge.to : layout.tasks.task_of(edge.to);
  for (const auto& indexes : by_lane_)
    for (const auto to : indexes)
      consumers_[to] = {edge.is_output() ? layout.plan.submitter.value_or(member_id{})
                                         : layout.host_of(edge.to, to),
                        {given.edge, layout.tasks.task_of(edge.from), given.producer, to_task, to}};
}

void sender::on(const wire::credit& credit) {
  if (credit.failure)
    throw error{*credit.failure};
  auto& to = consumers_.at(credit.channel.to);
  --untaken_;
  if (to.backlog.empty()) {
    --to.under_way;
    return;
  }
  account_.release(bytes_of(to.backlog.front()));
  out_.send(to.host, to.backlog.front());
  to.backlog.pop_front();
  --waiting_;
}

void sender::feed_the_idle() {
  const auto is_idle = [&](std::uint32_t to) { return consumers_.at(to).under_way == 0; };
  for (std::size_t number = 0; number < by_lane_.size(); ++number)
    if ((at(number).count != 0 || unsent_marks_[number]) &&
        std::ranges::all_of(by_lane_[number], is_idle))
      send(number, false);
}

void sender::set_watermark(wire::watermark mark) {
  std::ranges::fill(unsent_marks_, mark);
}

void sender::send_barrier(std::uint64_t snapshot) {
  for (std::size_t number = 0; number < by_lane_.size(); ++number)
    send(number, false, snapshot);
}

void sender::finish() {
  for (std::size_t number = 0; number < by_lane_.size(); ++number)
    send(number, true);
}

void sender::send(std::size_t number, bool is_last, std::uint64_t barrier) {
  auto& open = at(number);
  wire::message batch = wire::batch{run_,
                                    {},
                                    is_last,
                                    std::exchange(open.count, 0),
                                    std::string{open.items.view()},
                                    std::exchange(unsent_marks_[number], std::nullopt),
                                    barrier};
  open.items.reset(limits::slice_bytes);
  for (const auto index : by_lane_[number]) {
    auto& to = consumers_.at(index);
    std::get<wire::batch>(batch).channel = to.channel;
    ++untaken_;
    if (to.under_way < limits::channel_batches) {
      ++to.under_way;
      out_.send(to.host, batch);
    } else {
      ++waiting_;
      turn_.end();
      account_.hold(bytes_of(to.backlog.emplace_back(batch)));
    }
  }
}

} // namespace partita::detail
