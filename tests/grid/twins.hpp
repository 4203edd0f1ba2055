#pragma once

#include "../support/grid.hpp"

namespace test {

std::int64_t run_first_twin(const counters& map, const std::string& key);
std::int64_t run_second_twin(const counters& map, const std::string& key);

} // namespace test
