#pragma once

// What each operation calls, and what it must answer. The peers' driver has the same names.

#include "callers.hpp"
#include "data.hpp"

namespace partita::apps {

using drivers = std::map<std::string, driver>;

/// `call` and `submit` take the map, the key and the entry's number.
template <class K, class V>
driver twins(const data_set<K, V>& data, const auto& call, const auto& submit,
             const auto&... is_right) {
  const auto on_entry = [&](const auto& use) {
    return [&data, use](std::size_t n) { return use(data.map_of(n), data.key(n), n); };
  };
  return drive(
      operation<decltype(on_entry(call)(0))>{on_entry(call), on_entry(submit), {is_right...}});
}

// A blocking call and its twin take the same arguments, which only a macro can say once.
#define TWINS(call, submit, ...)                                                                   \
  [=, &data](const auto& in, [[maybe_unused]] const auto& key, [[maybe_unused]] std::size_t n) {   \
    return static_cast<void>(data), in.call(__VA_ARGS__);                                          \
  },                                                                                               \
      [=, &data](const auto& in, [[maybe_unused]] const auto& key,                                 \
                 [[maybe_unused]] std::size_t n) {                                                 \
        return static_cast<void>(data), in.submit(__VA_ARGS__);                                    \
      }

inline constexpr auto is_true = [](std::size_t, bool answer) { return answer; };

/// For a call that has no twin. It gives whether its answer was right.
inline driver blocking(std::function<bool(const node&, std::size_t)> call) {
  return [call = std::move(call)](const node& from, const traffic& how, clock::time_point until) {
    return call_from_threads<bool>({std::bind_front(call, std::cref(from)), {}, is_true}, how,
                                   until);
  };
}

inline constexpr auto has_its_count = [](std::size_t n, const auto& value) {
  return value && std::cmp_equal(count_of(*value), n);
};

/// Those that every kind of entry is timed with.
template <class K, class V>
drivers basic_operations(const data_set<K, V>& data) {
  return {{"execute", twins(data, TWINS(execute_on_key, submit_to_key, key, raise{}))},
          {"get", twins(data, TWINS(get, get_async, key), has_its_count)},
          {"put", twins(data, TWINS(put, put_async, key, data.value(n)))}};
}

using city_set = data_set<std::string, city>;

/// The others, with those below.
drivers city_operations(const city_set& data);
drivers node_operations(const city_set& data);
drivers job_operations(const city_set& data);

/// How much one call of the operation adds to the total of the counts, unless that is left to
/// chance.
std::optional<std::size_t> growth_by(const std::string& operation, std::size_t entries);

} // namespace partita::apps
