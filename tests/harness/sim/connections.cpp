// How the simulated network makes and ends connections, and what a node sees of it.

#include "partita/harness/sim/network.hpp"

#include <fmt/format.h>

namespace partita::detail {

class network::port final : public transport {
public:
  port(network& whole, station& own) : whole_(&whole), own_(own) {}

  void start(link_listener& node) override {
    own_.listener = &node;
    whole_->for_each_stream(own_.node, [&](stream& line) { whole_->plan(line); });
  }

  void dial(const std::set<std::string>& addresses) override {
    if (whole_ != nullptr && addresses != own_.wanted) {
      own_.wanted = addresses;
      whole_->dial(own_);
    }
  }

  void drop(member_id peer) override {
    if (auto* line = whole_ != nullptr ? whole_->find(own_, peer) : nullptr) {
      whole_->sever(whole_->reverse_of(*line), 0, 0);
      whole_->sever(*line, line->frames.size());
    }
  }

  void set_alarm(std::chrono::milliseconds delay) override { whole_->set_alarm(own_, delay); }

  void send(member_id to, const wire::message& what) override {
    if (auto* line = open_to(to))
      whole_->send(*line, what);
  }

  bool has_room_for(member_id peer) const noexcept override {
    const auto* line = open_to(peer);
    return line != nullptr && line->backlog < limits::link_busy_bytes;
  }

  /// All nodes are one program.
  bool knows(member_id /*peer*/, type_id /*type*/) const noexcept override { return true; }
  void flush() noexcept override {}

  void stop() override {
    if (auto* whole = std::exchange(whole_, nullptr))
      whole->stop(own_);
  }

private:
  stream* open_to(member_id peer) const noexcept {
    auto* line = whole_ != nullptr ? whole_->find(own_, peer) : nullptr;
    return line != nullptr && line->is_open ? line : nullptr;
  }

  network* whole_;
  station& own_;
};

network::stream::stream(station& sender, station& receiver, const path& way, chance dice)
    : from(sender), to(receiver), road(way), choices(dice) {
  reader.feed(wire::preamble, {});
  reader.trust();
}

std::shared_ptr<transport> network::plug_in(std::size_t node, const member& who,
                                            wire::plane plane) {
  auto& own = stations_.emplace_back(station{node, plane, who});
  narrator_.meet(who);
  if (!who.address.empty())
    by_address_[{who.address, plane}] = &own;
  for (auto& other : stations_)
    if (other.plane == plane && other.wanted.contains(who.address))
      connect(other, own);
  return std::make_shared<port>(*this, own);
}

void network::set_frozen(std::size_t node, bool is_frozen) {
  for (auto& own : stations_) {
    if (own.node != node)
      continue;
    own.is_frozen = is_frozen;
    if (std::exchange(own.has_missed_alarm, false))
      set_alarm(own, {});
    dial(own);
  }
  for_each_stream(node, [&](stream& line) {
    for (auto& written : line.frames)
      written.is_unsent = written.is_unsent && line.from.is_frozen;
    plan(line);
  });
}

void network::cut(std::size_t node, std::optional<std::size_t> other) {
  for_each_stream(node, [&](stream& line) {
    if (!other || line.from.node == other || line.to.node == other)
      sever(line);
  });
}

network::stream* network::find(const station& from, member_id to) {
  const auto found = streams_.find({from.node, from.plane, to});
  return found == streams_.end() ? nullptr : &found->second;
}

void network::for_each_stream(std::size_t node, const std::function<void(stream&)>& visit) {
  for (auto at = streams_.lower_bound({node, {}, {}});
       at != streams_.end() && at->second.from.node == node; ++at) {
    visit(at->second);
    visit(reverse_of(at->second));
  }
}

void network::dial(station& from) {
  for (const auto& address : from.wanted)
    if (const auto to = by_address_.find({address, from.plane}); to != by_address_.end())
      connect(from, *to->second);
}

void network::connect(station& from, station& to) {
  if (from.is_stopped || from.is_frozen || to.is_stopped || &from == &to ||
      find(from, to.who.id) != nullptr)
    return;
  const auto open = [&](station& sender, station& receiver) -> stream& {
    const chance dice{seed_, fmt::format("link {}", ++connections_)};
    return streams_
        .try_emplace({sender.node, sender.plane, receiver.who.id}, sender, receiver,
                     paths_[{sender.node, receiver.node}], dice)
        .first->second;
  };
  open(to, from);
  push(open(from, to), {frame::kind::hello});
}

void network::set_alarm(station& node, duration delay) {
  if (node.alarm)
    time_.due.erase(*node.alarm);
  node.alarm = time_.due.emplace(time_.now + delay, [&node] {
    node.alarm.reset();
    node.has_missed_alarm = node.is_frozen;
    if (!node.is_frozen)
      node.listener->on_alarm();
  });
}

void network::stop(station& node) {
  node.is_stopped = true;
  node.is_frozen = node.has_missed_alarm = false;
  node.listener = nullptr;
  if (const auto alarm = std::exchange(node.alarm, std::nullopt))
    time_.due.erase(*alarm);
  for_each_stream(node.node, [&](stream& line) {
    if (&line.from == &node && !line.is_ended)
      sever(line, line.frames.size());
    else if (&line.to == &node)
      sever(line, 0, 0);
  });
}

void network::sever(stream& line, std::optional<std::size_t> whole,
                    std::optional<std::size_t> bytes) {
  auto& frames = line.frames;
  if (std::exchange(line.is_ended, true) && (!whole || frames.empty()))
    return;
  std::erase_if(frames,
                [](const frame& each) { return each.is_unsent || each.what == frame::kind::end; });
  auto kept = std::min(whole ? *whole : line.choices.below(frames.size() + 1), frames.size());
  if (std::exchange(line.held_by, nullptr)) { // what a trap holds is lost with its connection
    kept = 0;
    bytes = 0;
  }
  frame end{frame::kind::end};
  if (kept < frames.size() && !frames[kept].bytes.empty()) {
    const auto& next = frames[kept].bytes;
    const auto count = bytes ? *bytes : line.choices.below(next.size());
    if (count < next.size())
      end.bytes = next.substr(0, count);
    else
      ++kept;
  }
  frames.erase(frames.begin() + static_cast<std::ptrdiff_t>(kept), frames.end());
  line.weighty =
      frames.size() -
      static_cast<std::size_t>(std::ranges::count(frames, frame::kind::routine, &frame::what));
  push(line, std::move(end));
  plan(line);
}

void network::bury(stream& line) {
  constexpr std::chrono::milliseconds pause{10};
  auto& back = reverse_of(line);
  if (!back.is_ended || !back.frames.empty())
    return;
  auto& one = line.from;
  auto& other = line.to;
  streams_.erase({one.node, one.plane, other.who.id});
  streams_.erase({other.node, other.plane, one.who.id});
  if (one.is_stopped || other.is_stopped)
    return;
  ++moving_;
  time_.due.emplace(time_.now + pause, [this, &one, &other] {
    --moving_;
    dial(one);
    dial(other);
  });
}

} // namespace partita::detail
