#pragma once

#include "partita/actors/calls/router.hpp"

namespace partita::detail {

/// Has the cluster drop a map, and then passes a call down every chain, so that no copy still
/// serves it when this ends.
std::shared_ptr<promised<void>> destroy_map(std::shared_ptr<router> node,
                                            std::shared_ptr<map_state> map, instant deadline);

} // namespace partita::detail
