#pragma once

// The ways in which a program can keep a map busy. Each runs until a time, and counts its calls.

#include "../support/city.hpp"

namespace partita::apps {

using clock = std::chrono::steady_clock;

struct target {
  const partita::node& node;
  map<std::string, city> cities;
  std::vector<std::string> keys;
};

/// Two threads that each make one blocking `grow` or `get` after another. Gives each call's time.
std::vector<std::chrono::nanoseconds> call_from_two_threads(const target& on, bool writes,
                                                            clock::time_point until);

using submitter = future<std::int64_t> (*)(const target& on, const std::string& key);

inline future<std::int64_t> submit_grow(const target& on, const std::string& key) {
  return on.cities.submit_to_key(key, grow{1});
}

/// One thread that keeps 256 futures.
std::size_t call_with_futures(const target& on, clock::time_point until,
                              clock::duration* longest_wait = nullptr,
                              submitter submit = submit_grow);

/// 256 coroutines on grid threads.
std::size_t call_from_coroutines(const target& on, clock::time_point until);

/// `actors` CAF actors that each keep `window` calls in flight, with `then(self, ...)`.
std::size_t call_from_actors(const target& on, int actors, int window, clock::time_point until);

} // namespace partita::apps
