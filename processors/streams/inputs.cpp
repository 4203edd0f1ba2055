#include "partita/processors/streams/inputs.hpp"

namespace partita {

std::size_t stream_inputs::add() {
  const auto number = merger_.add();
  if (number == inputs_.size())
    inputs_.emplace_back();
  unordered_.latest = std::max(unordered_.latest, std::exchange(inputs_[number], {}).latest);
  select(number);
  return number;
}

void stream_inputs::caught_up(std::size_t input) {
  auto& own = inputs_.at(input);
  if (!rule_ || own.has_ended)
    return;
  if (rule_->is_live) { // this look began after the one before had ended
    own.latest = std::max(own.latest, std::exchange(own.looked, time_.wall()));
    return report(input, wire::watermark::flow::active);
  }
  const auto now = time_.steady();
  if (std::exchange(own.is_busy, false))
    own.quiet_since = now;
  if (now - own.quiet_since >= rule_->idle_after)
    report(input, wire::watermark::flow::idle);
}

void stream_inputs::end(std::size_t input) {
  inputs_.at(input).has_ended = true;
  report(input, wire::watermark::flow::ended);
}

timestamp stream_inputs::behind(timestamp time) const noexcept {
  return time == timestamp::min() || !rule_ ? time : time - rule_->lag;
}

timestamp stream_inputs::greatest() const noexcept {
  auto found = unordered_.latest;
  for (const auto& each : inputs_)
    found = std::max(found, each.latest);
  return found;
}

void stream_inputs::report(std::size_t input, wire::watermark::flow state) {
  inputs_[input].has_news = false;
  merger_.report(input, {behind(inputs_[input].latest), state});
}

wire::watermark stream_inputs::merge() {
  for (std::size_t input = 0; input < inputs_.size(); ++input)
    if (inputs_[input].has_news && !inputs_[input].has_ended)
      report(input, wire::watermark::flow::active);
  merger_.recall(behind(unordered_.latest));
  return merger_.merge();
}

} // namespace partita
