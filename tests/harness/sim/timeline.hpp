#pragma once

#include "partita/harness/trace.hpp"
#include "partita/messages/hash.hpp"

#include <functional>
#include <map>

namespace partita::detail {

using harness::duration;

inline constexpr duration never = duration::max();

/// Seeded choices. Each user has its own, so that a change in one place moves few choices
/// elsewhere.
class chance {
public:
  chance(std::uint64_t seed, std::string_view user) : dice_(hash_bytes(user, mix(seed))) {}

  std::uint64_t roll() noexcept { return dice_.roll(); }

  /// Requires that `bound` is not zero.
  std::uint64_t below(std::uint64_t bound) noexcept { return roll() % bound; }

  /// From `least` to `least` doubled so many times, with each doubling as likely as the next.
  duration spread(duration least, unsigned doublings) noexcept {
    const auto floor = static_cast<std::uint64_t>(least.count()) << below(doublings);
    return duration{floor + below(floor)};
  }

private:
  dice dice_;
};

/// Virtual time: what is due, and what has happened.
class timeline {
public:
  /// Actions that are due together keep their order.
  using agenda = std::multimap<duration, std::function<void()>>;

  explicit timeline(std::size_t trace_events) : trace(trace_events) {}

  void record(std::string text, std::optional<std::size_t> from = {},
              std::optional<std::size_t> to = {}) {
    trace.add({now - origin, from, to, std::move(text)});
  }

  /// The cluster has formed. What users see counts from here.
  void begin() {
    origin = now;
    steps = 0;
    trace.clear();
  }

  duration now{};
  duration origin{};
  /// The messages that have been delivered, over the network or from a mailbox.
  std::size_t steps = 0;
  agenda due;
  harness::trace trace;
};

} // namespace partita::detail
