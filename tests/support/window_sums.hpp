#pragma once

// The same from pipelines. Each result is added to its entry, so one that comes twice shows.

#include "window_model.hpp"

#include <partita/partita.hpp>

namespace model {

struct time_of {
  std::chrono::milliseconds operator()(const event& e) const {
    return std::chrono::milliseconds{e.time};
  }
};

inline constexpr auto key_of = partita::field<&event::key>;
inline constexpr partita::aggregates::summing<partita::field_of<&event::value>> sum_of_values;

using window_sum = partita::keyed_window_result<number, number>;

struct window_of {
  window operator()(const window_sum& each) const {
    constexpr std::chrono::milliseconds unit{1};
    return {each.key, each.start.time_since_epoch() / unit, each.end.time_since_epoch() / unit};
  }
};

struct add_sum {
  void operator()(partita::entry<window, number>& e, const window_sum& each) const {
    e.set((e.exists() ? e.value() : 0) + each.result);
  }
};

inline auto sink(std::string map) {
  return partita::sinks::entry_processor<window, number>(std::move(map), window_of{}, add_sum{});
}

template <class K, class V>
std::map<K, V> contents(const partita::map<K, V>& map) {
  const auto all = map.query().to_vector();
  return {all.begin(), all.end()};
}

} // namespace model
