#pragma once

#include <array>
#include <string_view>

namespace partita::apps {

struct workload {
  std::string_view name;
  std::size_t members;
  /// Loaded before the rounds.
  std::size_t entries;
  /// What a round asks of member 0.
  std::string_view command;
  std::string_view unit;
  /// Whether Hazelcast and Ignite have it too.
  bool has_peers;

  bool is_rate() const noexcept { return unit == "calls/s"; }
};

inline constexpr std::array workloads{
    workload{"start", 1, 1, "start", "ms", false},
    workload{"idle-cpu", 1, 1, "idle", "% of a core", false},
    workload{"idle-memory", 1, 1, "resident", "MB", false},
    workload{"memory", 1, 1'000'000, "memory", "bytes/entry", true},
    workload{"local-hot", 1, 1, "sync", "calls/s", true},
    workload{"local-sync", 1, 100'000, "sync", "calls/s", true},
    workload{"local-async", 1, 100'000, "async", "calls/s", true},
    workload{"local-coroutines", 1, 100'000, "coroutines", "calls/s", false},
    workload{"local-actor-sync", 1, 100'000, "actor-sync", "calls/s", false},
    workload{"local-actor-async", 1, 100'000, "actor-async", "calls/s", false},
    workload{"local-scan", 1, 1'000'000, "scan", "ms", true},
    workload{"cluster-sync", 3, 100'000, "sync", "calls/s", true},
    workload{"cluster-async", 3, 100'000, "async", "calls/s", true},
    workload{"cluster-get", 3, 100'000, "get", "calls/s", true},
    workload{"cluster-coroutines", 3, 100'000, "coroutines", "calls/s", false},
    workload{"cluster-actor-sync", 3, 100'000, "actor-sync", "calls/s", false},
    workload{"cluster-actor-async", 3, 100'000, "actor-async", "calls/s", false},
    workload{"cluster-scan", 3, 1'000'000, "scan", "ms", true},
};

} // namespace partita::apps
