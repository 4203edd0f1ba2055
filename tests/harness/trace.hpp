#pragma once

#include <chrono>
#include <deque>
#include <iosfwd>
#include <optional>
#include <string>

namespace partita::harness {

/// Virtual time. As a point in time, it counts from the start of the cluster.
using duration = std::chrono::nanoseconds;

/// The number of the cluster's client, wherever that of a member may stand.
inline constexpr std::size_t the_client = 1000;

/// Its number, or "c".
std::string short_name(std::size_t node);

/// A message has both members. What happens on one member has only `from`, and a note has neither.
struct event {
  duration time{};
  std::optional<std::size_t> from;
  std::optional<std::size_t> to;
  /// One line.
  std::string text;

  bool operator==(const event&) const = default;
};

/// What has happened in a cluster: messages as they arrive, faults, logs, notes, and the turns of
/// users' actors.
class trace {
public:
  /// It keeps the last `limit` events.
  explicit trace(std::size_t limit = 0) : limit_(limit) {}

  void add(event happened);
  void clear() { *this = trace{limit_}; }

  const std::deque<event>& events() const noexcept { return events_; }

  /// The last `count` events alone.
  trace last(std::size_t count) const;

  /// One line for each event.
  std::string text() const;

  /// A Mermaid sequence diagram.
  std::string mermaid() const;

  bool operator==(const trace&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const trace& events);

private:
  std::size_t limit_;
  std::size_t dropped_ = 0;
  std::deque<event> events_;
};

/// "250 us", "1.5 ms" or "10 s"
std::string to_string(duration span);

} // namespace partita::harness
