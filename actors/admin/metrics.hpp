#pragma once

#include "partita/actors/net/http.hpp"

namespace partita::detail {

class runtime;

/// Serves /metrics, /live and /ready for `node`, which outlives it.
std::unique_ptr<http_server> serve_metrics(runtime& node);

} // namespace partita::detail
