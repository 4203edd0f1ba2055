#pragma once

#include "partita/messages/cluster_map.hpp"

namespace partita::detail {

/// Who should hold each of one family's chains, given who `holders` says does.
///
/// Each chain gets as many of the `members` as it asks for, in different zones and on different
/// hosts as far as there are any. Copies and primaries are spread evenly, with few moves. A chain
/// that has no value in `holders` is left alone.
void place(std::span<const member> members, std::size_t copies,
           std::vector<std::optional<member_list>>& holders);

} // namespace partita::detail
