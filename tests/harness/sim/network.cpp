// How the simulated network carries frames, and holds them back.

#include "partita/harness/sim/network.hpp"

#include "partita/actors/futures/this_thread.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

wire::message message_in(std::string_view frame) {
  return wire::read_message(frame.substr(sizeof(std::uint32_t)));
}

bool is_routine(const wire::message& message) {
  const auto* control = std::get_if<wire::control>(&message);
  if (control == nullptr)
    return false;
  const auto* standing = std::get_if<wire::standing>(&control->what);
  return (standing != nullptr && standing->answers_heartbeat) ||
         std::holds_alternative<wire::heartbeat>(control->what) ||
         std::holds_alternative<wire::knock>(control->what) ||
         std::holds_alternative<wire::referral>(control->what);
}

} // namespace

std::vector<std::string> network::obstacles() {
  std::vector<std::string> lines;
  for (const auto& [key, line] : streams_) {
    const auto first = std::ranges::find(line.frames, frame::kind::message, &frame::what);
    if (first != line.frames.end() && line.from.plane == wire::plane::data)
      lines.push_back(
          fmt::format("{} -> {}: {}{} {}", harness::short_name(line.from.node),
                      harness::short_name(line.to.node), narrator_.tell(message_in(first->bytes)),
                      line.weighty > 1 ? fmt::format(", with {} more,", line.weighty - 1) : "",
                      obstacle_in(line).value_or("is on its way")));
  }
  for (const auto& [ends, way] : paths_)
    if (way.is_split)
      lines.push_back(fmt::format("{} -> {} is split", harness::short_name(ends.first),
                                  harness::short_name(ends.second)));
  return lines;
}

void network::set_split(std::size_t from, std::size_t to, bool is_split) {
  paths_[{from, to}].is_split = is_split;
  for_each_stream(from, [&](stream& line) { plan(line); });
}

void network::set_delay(std::size_t from, std::size_t to, duration extra) {
  paths_[{from, to}].delay = extra;
  for_each_stream(from, [&](stream& line) { plan(line); });
}

void network::release(snare& trap) {
  trap.state = snare::phase::spent;
  for (auto& [key, line] : streams_) {
    if (line.held_by.get() == &trap) {
      line.held_by = nullptr;
      plan(line);
    }
  }
  std::erase_if(traps_, [&](const auto& other) { return other.get() == &trap; });
}

void network::heal() {
  for (const auto& trap : std::exchange(traps_, {}))
    release(*trap);
  for (auto& each : paths_)
    each.second = {};
  for (auto& each : streams_)
    plan(each.second);
}

void network::send(stream& line, const wire::message& what) {
  if (line.is_ended)
    return;
  buffer bytes;
  wire::write_frame(bytes, what);
  (line.from.plane == wire::plane::control ? sent_.control : sent_.data) += bytes.size();
  push(line, {is_routine(what) ? frame::kind::routine : frame::kind::message,
              std::string{bytes.view()},
              {},
              line.from.is_frozen});
}

void network::push(stream& line, frame sent) {
  sent.due = time_.now + line.choices.spread(std::chrono::microseconds{1}, 10);
  line.backlog += sent.bytes.size();
  line.weighty += sent.what == frame::kind::routine ? 0 : 1;
  line.frames.push_back(std::move(sent));
  if (line.frames.size() == 1)
    plan(line);
  else
    recount(line);
}

std::optional<std::string> network::obstacle_in(const stream& line) {
  if (line.to.is_stopped)
    return std::nullopt;
  if (line.frames.front().is_unsent)
    return fmt::format("waits for {} to thaw", to_string(line.from.who));
  if (line.road.is_split)
    return "waits for the split to heal";
  if (line.held_by)
    return "is held by a trap";
  if (line.to.is_frozen || line.to.listener == nullptr)
    return fmt::format("waits for {} to read it", to_string(line.to.who));
  return std::nullopt;
}

void network::plan(stream& line) {
  if (const auto planned = std::exchange(line.arrival, std::nullopt))
    time_.due.erase(*planned);
  if (!line.frames.empty() && !obstacle_in(line)) {
    // What has been held back does not arrive in the order of the nodes' numbers.
    const auto soonest = time_.now + line.choices.spread(duration{100}, 6);
    line.arrival = time_.due.emplace(std::max(soonest, line.frames.front().due + line.road.delay),
                                     [this, &line] { arrive(line); });
  }
  recount(line);
}

void network::recount(stream& line) {
  moving_ -= line.is_moving ? 1 : 0;
  line.is_moving = line.arrival && line.weighty != 0;
  moving_ += line.is_moving ? 1 : 0;
}

void network::arrive(stream& line) {
  line.arrival.reset();
  if (line.frames.front().what == frame::kind::message) {
    const auto message = message_in(line.frames.front().bytes);
    if (is_trapped(line, message))
      return recount(line);
    if (auto text = narrator_.tell(message); !text.empty())
      time_.record(std::move(text), line.from.node, line.to.node);
    ++time_.steps;
  }
  const auto arrived = std::move(line.frames.front());
  line.frames.pop_front();
  line.backlog -= arrived.bytes.size();
  line.weighty -= arrived.what == frame::kind::routine ? 0 : 1;
  plan(line);
  if (line.to.listener != nullptr)
    deliver(line, arrived);
  if (arrived.what == frame::kind::end)
    bury(line);
}

bool network::is_trapped(stream& line, const wire::message& message) {
  const auto found = std::ranges::find_if(traps_, [&](const auto& trap) {
    const auto& [kind, from, to] = trap->filter;
    return trap->state == snare::phase::set && from.value_or(line.from.node) == line.from.node &&
           to.value_or(line.to.node) == line.to.node &&
           (kind.empty() ? line.from.plane == wire::plane::data
                         : kind == narrator::kind_of(message));
  });
  if (found == traps_.end())
    return false;
  const auto trap = *found; // NOLINT(performance-unnecessary-copy-initialization): it is erased
  trap->has_sprung = true;
  time_.record(fmt::format("a trap {} the message to {}: {}", trap->cuts ? "cuts" : "holds",
                           to_string(line.to.who), narrator_.tell(message)),
               line.from.node);
  if (trap->cuts) {
    release(*trap);
    sever(line, 0, trap->bytes);
    sever(reverse_of(line));
  } else {
    trap->state = snare::phase::holding;
    line.held_by = trap;
  }
  return true;
}

void network::deliver(stream& line, const frame& arrived) {
  const on_duty reading{duty::shared};
  auto& receiver = *line.to.listener;
  const auto sender = line.from.who.id;
  if (arrived.what == frame::kind::message || arrived.what == frame::kind::routine)
    return line.reader.feed(arrived.bytes,
                            [&](auto payloads) { receiver.on_frames(sender, payloads); });

  auto& back = reverse_of(line);
  if (arrived.what == frame::kind::end) {
    back.is_open = false;
    if (!line.is_up)
      return;
    if (line.from.plane == wire::plane::data)
      time_.record(
          arrived.bytes.empty()
              ? "the connection ends"
              : fmt::format("the connection ends {} bytes into a message", arrived.bytes.size()),
          line.from.node, line.to.node);
    return receiver.on_link_down(sender);
  }
  if (!std::exchange(back.is_open, true) && !back.is_ended)
    push(back, {frame::kind::ready});
  if (arrived.what == frame::kind::ready) {
    line.is_up = true;
    receiver.on_link_up(sender);
  }
}

} // namespace partita::detail
