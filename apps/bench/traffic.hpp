#pragma once

#include <chrono>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace partita::apps {

using clock = std::chrono::steady_clock;

/// `callers` are threads, or else calls in flight. `bytes` is the length of a city's province.
/// With `packed`, a peer may keep its values as bytes where that suits it better. A map is `plain`
/// or a `cache`, or has a `journal` or a `store`.
inline constexpr const char* usual_traffic = "operation=execute way=futures callers=256 "
                                             "data=cities bytes=7 maps=1 backups=1 skewed=0 "
                                             "from=member beside=nothing packed=0 map=plain";

/// The keys in one call of a bulk operation.
inline constexpr std::size_t batch_keys = 1000;

/// What is loaded and how it is called, as words of the form `name=value`. The last of a name
/// counts.
class traffic {
public:
  explicit traffic(std::istream& words) {
    for (std::string name; std::getline(words >> std::ws, name, '=');)
      words >> settings_[name];
  }

  const std::string& operator[](const std::string& name) const { return settings_.at(name); }
  std::size_t number(const std::string& name) const { return std::stoul(settings_.at(name)); }

private:
  std::map<std::string, std::string> settings_;
};

/// What came of a round.
struct tally {
  std::size_t calls = 0;
  /// Of each call from a thread.
  std::vector<std::chrono::nanoseconds> times = {};
  /// For a future.
  clock::duration longest_wait = {};
  clock::time_point end = clock::now();
};

inline void require(bool holds, const char* otherwise) {
  if (!holds)
    throw std::runtime_error{otherwise};
}

} // namespace partita::apps
