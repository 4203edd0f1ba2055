// The types here have the same names as those in the other twin.

#include "twins.hpp"

namespace {

struct mark {
  void operator()(test::counter& e) const { e.set(2); }
};

const auto times = [](test::counter& e) { return e.edit() *= 20; };

} // namespace

std::int64_t test::run_second_twin(const counters& map, const std::string& key) {
  map.execute_on_key(key, mark{});
  return map.execute_on_key(key, times);
}
