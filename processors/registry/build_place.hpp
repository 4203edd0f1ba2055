#pragma once

#include <string>

namespace partita::detail {

/// Names a static object by the build id of the program or library that holds it, and its offset
/// there. Throws `unknown_type` if that was linked without a build id.
std::string build_place(const void* object);

} // namespace partita::detail
