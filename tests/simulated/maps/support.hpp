#pragma once

#include "../support.hpp"

#include <fmt/ranges.h>

namespace test {

using counter_event = partita::event<std::string, number>;
using lines = std::vector<std::string>;

inline counters open_with(partita::node& node, const partita::map_options& options,
                          std::string_view name = "counters") {
  return node.map<std::string, number>(name, options);
}

/// "updated k 10 15", with a dash for no value, or "lost 64".
inline std::string line_of(const counter_event& e) {
  const auto shown = [](std::optional<number> value) {
    return value ? std::to_string(*value) : "-";
  };
  if (e.is_gap())
    return fmt::format("{} {}", to_string(e.kind), e.lost);
  return fmt::format("{} {} {} {}", to_string(e.kind), e.key, shown(e.old_value), shown(e.value));
}

/// Listens, and keeps a line for each event.
class ear {
public:
  ear(harness::cluster& sim, const partita::changes<std::string, number>& wanted)
      : listener(wanted.listen([this](const counter_event& e) { heard_.push_back(line_of(e)); })),
        sim_(sim) {}

  /// What has come since it was last asked.
  lines heard() {
    sim_.advance(100ms);
    return std::exchange(heard_, {});
  }

private:
  lines heard_;

public:
  partita::listener listener;

private:
  harness::cluster& sim_;
};

/// The bytes that the living members count.
inline std::size_t memory_of(harness::cluster& sim) {
  std::size_t bytes = 0;
  for (std::size_t member = 0; member < sim.size(); ++member)
    bytes += sim.is_alive(member) ? sim.node(member).stats().memory : 0;
  return bytes;
}

inline void fill(const counters& map, std::size_t count) {
  std::vector<std::pair<std::string, number>> entries;
  for (auto& key : keys(count))
    entries.emplace_back(std::move(key), entries.size());
  map.put_all(entries);
}

inline constexpr std::size_t plenty = 1U << 30U;

} // namespace test
