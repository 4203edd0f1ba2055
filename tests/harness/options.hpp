#pragma once

#include "partita/actors/config.hpp"
#include "partita/harness/trace.hpp"

#include <functional>

namespace caf {
class actor_system_config;
} // namespace caf

namespace partita::harness {

/// The time at which every simulated wall clock starts.
inline constexpr std::chrono::sys_days start_of_time{std::chrono::year{2030} / 1 / 1};

/// The settings of a simulated cluster.
struct options {
  std::size_t members = 3;
  /// Fixes every choice.
  std::uint64_t seed = 0;
  /// For each member. Those about addresses have no effect.
  config settings = {};
  /// The cores that each member believes it has, which is the default local parallelism.
  std::size_t cores = 2;
  /// The virtual time after which a wait counts as stuck, although things still happen.
  duration patience = std::chrono::minutes{10};
  /// The trace keeps the last so many events.
  std::size_t trace_events = 100'000;
  /// Changes the settings of the member with that number, to give it a zone or make it a witness.
  std::function<void(std::size_t, config&)> customize = {};
  /// Prepares the configuration of each member's actor system.
  std::function<void(caf::actor_system_config&)> configure = {};
};

/// The bytes that all nodes have sent each other.
struct traffic {
  /// Heartbeats and the cluster map.
  std::size_t control = 0;
  /// Calls, entries and jobs.
  std::size_t data = 0;
};

/// Which message a trap waits for. What is left out matches anything.
struct message_filter {
  /// The word with which the trace begins such a message: "request", "update", "reply" and so on.
  std::string kind = {};
  std::optional<std::size_t> from = {};
  std::optional<std::size_t> to = {};
};

} // namespace partita::harness
