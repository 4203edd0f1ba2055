#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace partita::apps {

enum class rivals : std::uint8_t { none, hazelcast, ignite, both };

struct workload {
  std::string name;
  std::size_t members;
  /// Loaded before the rounds. For a job, its keys or the bytes of its text, and for a stream its
  /// events in a second.
  std::size_t entries;
  /// What a round asks of the first member, or of the last if that is to leave.
  std::string command;
  std::string unit;
  rivals peers;
  /// How its traffic differs from `usual_traffic`.
  std::string traffic = {};
  /// What the last members get during each round, and how many they are.
  int signal = 0;
  std::size_t struck = 1;

  bool is_for(const std::string& peer) const noexcept {
    return peers == rivals::both ||
           peers == (peer == "hazelcast" ? rivals::hazelcast : rivals::ignite);
  }
  bool adds_member() const noexcept { return command.starts_with("join"); }
  /// Whether a round leaves a cluster that cannot take another.
  bool spends_cluster() const noexcept {
    return signal != 0 || adds_member() || command == "leave" || command.starts_with("memory");
  }
  bool is_job() const noexcept {
    return command == "wordcount" || command == "hash-join" || command == "group-by" ||
           command == "empty-job" || command == "fed";
  }
  bool is_stream() const noexcept { return command.starts_with("window"); }
  bool is_rate() const noexcept { return unit.ends_with("/s"); }
  /// Those rows are many, so their rounds are short, and they share their clusters.
  bool is_in_survey() const noexcept { return name.starts_with("survey/"); }
  /// The overheads are smaller than a machine's drift over seconds.
  int round_milliseconds() const noexcept {
    if (name == "overheads")
      return 200;
    return is_in_survey() ? 500 : 2000;
  }
};

std::vector<workload> all_workloads();

} // namespace partita::apps
