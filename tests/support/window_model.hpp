#pragma once

// What windows must come to, by the plainest means.

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

namespace model {

using number = std::int64_t;

/// Its time is in milliseconds.
struct event {
  number key = 0;
  number time = 0;
  number value = 1;

  auto operator<=>(const event&) const = default;
  void serialize(auto& ar, unsigned) { ar & key & time & value; }
};

/// A key, a start and an end.
using window = std::tuple<number, number, number>;
using sums = std::map<window, number>;

inline sums sliding(const std::vector<event>& events, number length, number slide) {
  sums all;
  for (const auto& [key, time, value] : events)
    for (auto start = time - ((time % slide) + slide) % slide; start > time - length;
         start -= slide)
      all[{key, start, start + length}] += value;
  return all;
}

inline sums sessions(std::vector<event> events, number gap) {
  std::ranges::sort(events);
  sums all;
  for (std::size_t first = 0, last = 0; first < events.size(); first = ++last) {
    auto sum = events[first].value;
    for (; last + 1 < events.size() && events[last + 1].key == events[first].key &&
           events[last + 1].time < events[last].time + gap;
         ++last)
      sum += events[last + 1].value;
    all[{events[first].key, events[first].time, events[last].time + gap}] = sum;
  }
  return all;
}

} // namespace model
