#pragma once

#include <string_view>

namespace partita {

/// The release of this library. The build reads it from here.
inline constexpr std::string_view version = "0.5.3";

namespace detail {

/// Stands in the name of a function, so that a shared library which was built against another
/// release cannot be loaded.
template <char... Digits>
struct release_tag {};

using this_release = release_tag<version[0], version[1], version[2], version[3], version[4]>;
static_assert(version.size() == 5);

} // namespace detail
} // namespace partita
