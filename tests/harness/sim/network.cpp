#include "partita/harness/sim/network.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

wire::message message_in(std::string_view frame) {
  return wire::read_message(frame.substr(sizeof(std::uint32_t)));
}

} // namespace

class network::port final : public transport {
public:
  port(network& whole, std::size_t self) : whole_(&whole), self_(self) {}

  void send(member_id to, const wire::message& what) override {
    if (whole_ != nullptr)
      whole_->send(whole_->at(self_, index_of(to)), what);
  }

  bool has_room_for(member_id peer) const noexcept override {
    return whole_ != nullptr && !whole_->at(index_of(peer), self_).is_lost &&
           whole_->at(self_, index_of(peer)).backlog < limits::link_busy_bytes;
  }

  /// All members are one program.
  bool knows(member_id /*peer*/, type_id /*type*/) const noexcept override { return true; }
  void flush() noexcept override {}
  void gather(std::size_t /*unanswered*/) override {}
  void stop() override { whole_ = nullptr; }

private:
  std::size_t index_of(member_id who) const noexcept { return whole_->table_.find(who)->index; }

  network* whole_;
  std::size_t self_;
};

network::stream::stream(std::size_t sender, std::size_t receiver, std::uint64_t seed)
    : from(sender), to(receiver), choices(seed, fmt::format("link {} {}", from, to)) {
  reader.feed(wire::preamble, {});
  reader.trust();
}

network::network(timeline& time, const partition_table& table, std::deque<machine>& members,
                 std::uint64_t seed)
    : time_(time),
      table_(table),
      members_(members),
      size_(table.members().size()),
      narrator_(table) {
  for (std::size_t from = 0; from < size_; ++from)
    for (std::size_t to = 0; to < size_; ++to)
      streams_.emplace_back(from, to, seed);
}

std::shared_ptr<transport> network::links_of(std::size_t member) {
  return std::make_shared<port>(*this, member);
}

std::vector<std::string> network::obstacles() {
  std::vector<std::string> lines;
  for (const auto& line : streams_) {
    if (line.frames.empty())
      continue;
    const auto& first = line.frames.front();
    lines.push_back(fmt::format(
        "{} -> {}: {}{} {}", line.from, line.to,
        first.is_end ? "the end of the connection" : narrator_.tell(message_in(first.bytes)),
        line.frames.size() > 1 ? fmt::format(", with {} behind it,", line.frames.size() - 1) : "",
        obstacle_in(line).value_or("is on its way")));
  }
  return lines;
}

void network::set_split(std::size_t from, std::size_t to, bool is_split) {
  at(from, to).is_split = is_split;
  plan(at(from, to));
}

void network::set_delay(std::size_t from, std::size_t to, duration extra) {
  at(from, to).delay = extra;
  plan(at(from, to));
}

void network::cut(std::size_t one, std::size_t other) {
  sever(at(one, other));
  sever(at(other, one));
}

void network::release(snare& trap) {
  trap.state = snare::phase::spent;
  for (auto& line : streams_) {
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
  for (auto& line : streams_) {
    line.is_split = false;
    line.delay = {};
    plan(line);
  }
}

void network::on_change(std::size_t member) {
  for (std::size_t other = 0; other < size_; ++other) {
    if (!members_[member].is_alive()) {
      if (other != member)
        cut(member, other);
      at(other, member).frames.clear();
    } else if (!members_[member].is_frozen()) {
      for (auto& written : at(member, other).frames)
        written.is_unsent = false;
    }
    plan(at(member, other));
    plan(at(other, member));
  }
}

void network::send(stream& line, const wire::message& what) {
  if (line.is_ended)
    return;
  buffer bytes;
  wire::write_frame(bytes, what);
  push(line, {std::string{bytes.view()}, {}, members_[line.from].is_frozen()});
}

void network::push(stream& line, frame sent) {
  sent.ready = time_.now + line.choices.spread(std::chrono::microseconds{1}, 10);
  line.backlog += sent.bytes.size();
  line.frames.push_back(std::move(sent));
  if (line.frames.size() == 1)
    plan(line);
}

std::optional<std::string> network::obstacle_in(const stream& line) const {
  if (line.frames.front().is_unsent)
    return fmt::format("waits for member {} to thaw", line.from);
  if (line.is_split)
    return "waits for the split to heal";
  if (line.held_by)
    return "is held by a trap";
  if (members_[line.to].is_frozen())
    return fmt::format("waits for member {} to thaw", line.to);
  return std::nullopt;
}

void network::plan(stream& line) {
  if (const auto planned = std::exchange(line.arrival, std::nullopt)) {
    time_.due.erase(*planned);
    --moving_;
  }
  if (line.frames.empty() || obstacle_in(line))
    return;
  // What has been held back does not arrive in the order of the members' numbers.
  const auto soonest = time_.now + line.choices.spread(duration{100}, 6);
  line.arrival = time_.due.emplace(std::max(soonest, line.frames.front().ready + line.delay),
                                   [this, &line] { arrive(line); });
  ++moving_;
}

void network::arrive(stream& line) {
  line.arrival.reset();
  --moving_;
  if (!line.frames.front().is_end) {
    const auto message = message_in(line.frames.front().bytes);
    if (is_trapped(line, message))
      return;
    time_.record(narrator_.tell(message), line.from, line.to);
  }
  const auto arrived = std::move(line.frames.front());
  line.frames.pop_front();
  line.backlog -= arrived.bytes.size();
  plan(line);
  ++time_.steps;
  deliver(line, arrived);
}

bool network::is_trapped(stream& line, const wire::message& message) {
  const auto found = std::ranges::find_if(traps_, [&](const auto& trap) {
    const auto& [kind, from, to] = trap->filter;
    return trap->state == snare::phase::set && from.value_or(line.from) == line.from &&
           to.value_or(line.to) == line.to &&
           (kind.empty() || kind == narrator::kinds()[message.index()]);
  });
  if (found == traps_.end())
    return false;
  const auto trap = *found;
  trap->has_sprung = true;
  time_.record(fmt::format("a trap {} the message to member {}: {}", trap->cuts ? "cuts" : "holds",
                           line.to, narrator_.tell(message)),
               line.from);
  if (trap->cuts) {
    release(*trap);
    sever(line, 0, trap->bytes);
    sever(at(line.to, line.from));
  } else {
    trap->state = snare::phase::holding;
    line.held_by = trap;
  }
  return true;
}

void network::deliver(stream& line, const frame& arrived) {
  const on_duty reading{duty::shared};
  const auto sender = table_.members()[line.from].id;
  auto& receiver = members_[line.to].member();
  line.reader.feed(arrived.bytes, [&](auto payloads) { receiver.on_frames(sender, payloads); });
  if (!arrived.is_end)
    return;
  line.is_lost = true;
  time_.record(arrived.bytes.empty() ? "the connection ends"
                                     : fmt::format("the connection ends {} bytes into a message",
                                                   arrived.bytes.size()),
               line.from, line.to);
  receiver.on_lost(sender);
}

void network::sever(stream& line, std::optional<std::size_t> whole,
                    std::optional<std::size_t> bytes) {
  if (std::exchange(line.is_ended, true) && !whole)
    return;
  auto& frames = line.frames;
  std::erase_if(frames, [](const frame& each) { return each.is_unsent || each.is_end; });
  auto kept = whole ? *whole : line.choices.below(frames.size() + 1);
  frame end{.bytes = {}, .ready = {}, .is_end = true};
  if (kept < frames.size()) {
    const auto& next = frames[kept].bytes;
    const auto count = bytes ? *bytes : line.choices.below(next.size());
    if (count < next.size())
      end.bytes = next.substr(0, count);
    else
      ++kept;
  }
  frames.resize(kept);
  push(line, std::move(end));
  plan(line);
}

} // namespace partita::detail
