#pragma once

#include "partita/actors/config.hpp"
#include "partita/cluster/membership/keeper.hpp"

namespace partita::detail {

/// The etcd of `settings`, through its JSON gateway and on a thread of its own. A node with no
/// address shows no life there. Throws `invalid_argument`.
std::shared_ptr<keeper> open_etcd(const config& settings, const member& self);

} // namespace partita::detail
