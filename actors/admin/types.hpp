#pragma once

#include <string>
#include <vector>

namespace partita::detail {

/// Has the program register the stock maps, and those shared libraries their types. Throws
/// `invalid_argument`.
void register_types(const std::vector<std::string>& libraries);

} // namespace partita::detail
