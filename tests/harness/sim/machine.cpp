#include "partita/harness/sim/machine.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

namespace partita::detail {
namespace {

/// Puts a member's log into the trace, and passes it on to the user's logger.
class trace_sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
public:
  explicit trace_sink(const machine::setup& parts)
      : time_(parts.time), index_(parts.index), users_(parts.own.logger) {}

private:
  void sink_it_(const spdlog::details::log_msg& line) override {
    time_->record(fmt::format("logs: {}", line.payload), index_);
    if (users_)
      users_->log(line.level, line.payload);
  }
  void flush_() override {}

  std::shared_ptr<timeline> time_;
  std::size_t index_;
  std::shared_ptr<spdlog::logger> users_;
};

runtime::setup setup_for(const machine::setup& parts, std::shared_ptr<timekeeper> clock) {
  auto own = parts.own;
  own.logger = std::make_shared<spdlog::logger>("partita", std::make_shared<trace_sink>(parts));
  const member self{member_id{clock->random() | 1U}, 0, own.listen, own.name, own.zone, own.role};
  return {own,
          {},
          self,
          own.seeds,
          parts.settings.cores,
          std::move(clock),
          parts.links.plug_in(parts.index, self, wire::plane::data),
          parts.links.plug_in(parts.index, self, wire::plane::control)};
}

} // namespace

machine::machine(const setup& parts)
    : index_(parts.index),
      leave_timeout_(parts.own.leave_timeout),
      time_(*parts.time),
      chance_(parts.settings.seed, fmt::format("turns of {}", index_)),
      actors_(parts.settings),
      clock_(std::make_shared<virtual_clock>(
          parts.time, parts.runs, chance{parts.settings.seed, fmt::format("member {}", index_)})),
      member_(std::make_shared<runtime>(actors_.get(), setup_for(parts, clock_))),
      node_(member_, actors_.get()) {}

partita::node& machine::join() {
  if (!member_->map())
    member_->join();
  return node_;
}

duration machine::next_due() {
  if (is_frozen())
    return never;
  if (turn_due_ == never && actors_.has_work())
    turn_due_ = time_.now + chance_.spread(duration{250}, 10);
  return std::min({turn_due_, clock_->tick_due(), clock_->time_of(actors_.next_timeout())});
}

void machine::act() {
  const on_duty as_the_clock{duty::partition};
  if (turn_due_ <= time_.now) {
    turn_due_ = never;
    // The wind-down of the dead is no part of what a test counts.
    time_.steps += is_alive() ? 1 : 0;
    if (auto done = actors_.take_turn(chance_))
      time_.record(std::move(*done), index_);
  } else if (clock_->tick_due() <= time_.now) {
    clock_->tick();
  } else {
    actors_.trigger_timeout();
  }
}

void machine::stop() {
  clock_->is_frozen = false;
  actors_.kill();
  member_->close();
}

} // namespace partita::detail
