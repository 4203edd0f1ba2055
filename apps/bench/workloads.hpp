#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace partita::apps {

struct workload {
  std::string_view name;
  std::size_t members;
  /// Loaded before the rounds. For a job, its keys or the bytes of its text, and for a stream its
  /// events in a second.
  std::size_t entries;
  /// What a round asks of member 0.
  std::string_view command;
  std::string_view unit;
  /// How many of Hazelcast and Ignite have it too.
  std::size_t peers;
  /// What the last member gets during each round.
  int signal = 0;

  /// Whether a round leaves a cluster that cannot take another.
  bool spends_cluster() const noexcept {
    return signal != 0 || command == "join" || command == "memory";
  }
  bool is_job() const noexcept {
    return command == "wordcount" || command == "hash-join" || command == "group-by" ||
           command == "empty-job";
  }
  bool is_stream() const noexcept { return command.starts_with("window"); }
  /// Whether it loads a map of its own.
  bool is_feature() const noexcept {
    return command == "expiry" || command == "listener" || command == "range" ||
           command == "aggregate" || command.ends_with("-all") || command == "large-edit";
  }
  bool is_rate() const noexcept { return unit.ends_with("/s"); }
};

inline constexpr std::array workloads{
    workload{"start", 1, 1, "start", "ms", 0},
    workload{"idle-cpu", 1, 1, "idle", "% of a core", 0},
    workload{"idle-memory", 1, 1, "resident", "MB", 0},
    workload{"memory", 1, 1'000'000, "memory", "bytes/entry", 2},
    workload{"local-hot", 1, 1, "sync", "calls/s", 2},
    workload{"local-sync", 1, 100'000, "sync", "calls/s", 2},
    workload{"local-async", 1, 100'000, "async", "calls/s", 2},
    workload{"local-coroutines", 1, 100'000, "coroutines", "calls/s", 0},
    workload{"local-actor-sync", 1, 100'000, "actor-sync", "calls/s", 0},
    workload{"local-actor-async", 1, 100'000, "actor-async", "calls/s", 0},
    workload{"local-scan", 1, 1'000'000, "scan", "ms", 2},
    workload{"cluster-sync", 3, 100'000, "sync", "calls/s", 2},
    workload{"cluster-async", 3, 100'000, "async", "calls/s", 2},
    workload{"overheads", 3, 100'000, "async", "calls/s", 0},
    workload{"cluster-get", 3, 100'000, "get", "calls/s", 2},
    workload{"cluster-coroutines", 3, 100'000, "coroutines", "calls/s", 0},
    workload{"cluster-actor-sync", 3, 100'000, "actor-sync", "calls/s", 0},
    workload{"cluster-actor-async", 3, 100'000, "actor-async", "calls/s", 0},
    workload{"cluster-scan", 3, 1'000'000, "scan", "ms", 2},
    workload{"local-expiry", 1, 100'000, "expiry", "calls/s", 1},
    workload{"cluster-expiry", 3, 100'000, "expiry", "calls/s", 1},
    workload{"local-listener", 1, 100'000, "listener", "calls/s", 1},
    workload{"cluster-listener", 3, 100'000, "listener", "calls/s", 1},
    workload{"local-range", 1, 1'000'000, "range", "ms", 1},
    workload{"cluster-range", 3, 1'000'000, "range", "ms", 1},
    workload{"local-aggregate", 1, 1'000'000, "aggregate", "ms", 1},
    workload{"cluster-aggregate", 3, 1'000'000, "aggregate", "ms", 1},
    workload{"local-put-all", 1, 100'000, "put-all", "entries/s", 1},
    workload{"cluster-put-all", 3, 100'000, "put-all", "entries/s", 1},
    workload{"local-get-all", 1, 100'000, "get-all", "entries/s", 1},
    workload{"cluster-get-all", 3, 100'000, "get-all", "entries/s", 1},
    workload{"local-large-edit", 1, 1000, "large-edit", "calls/s", 1},
    workload{"cluster-large-edit", 3, 1000, "large-edit", "calls/s", 1},
    workload{"wordcount", 1, 77'000'000, "wordcount", "ms", 1},
    workload{"cluster-wordcount", 3, 77'000'000, "wordcount", "ms", 1},
    workload{"hash-join", 1, 1'000'000, "hash-join", "ms", 1},
    workload{"cluster-hash-join", 3, 1'000'000, "hash-join", "ms", 1},
    workload{"group-by", 1, 5'000'000, "group-by", "ms", 1},
    workload{"cluster-group-by", 3, 5'000'000, "group-by", "ms", 1},
    workload{"empty-job", 1, 1, "empty-job", "ms", 1},
    workload{"cluster-empty-job", 3, 1, "empty-job", "ms", 1},
    workload{"window", 3, 1'000'000, "window", "events/s", 1},
    workload{"window-latency", 3, 500'000, "window-latency", "ms", 1},
    workload{"window-memory", 3, 1'000'000, "window-memory", "MB", 0},
    workload{"failover", 3, 100'000, "stall", "ms", 1, SIGKILL},
    workload{"freeze", 3, 100'000, "stall", "ms", 1, SIGSTOP},
    workload{"join", 3, 1'000'000, "join", "ms", 1},
};

} // namespace partita::apps
