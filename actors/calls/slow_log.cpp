#include "partita/actors/calls/slow_log.hpp"

#include <spdlog/logger.h>

namespace partita::detail {

void slow_log::report(const processor_type& type, std::chrono::nanoseconds took) {
  if (const std::scoped_lock lock{mutex_}; !reported_.insert(type.id()).second)
    return;
  log_.warn(fmt::format(
      "{} held its partition for {} ms, while calls to other keys waited. A processor that "
      "is slow by nature can declare `static constexpr bool offload = true`",
      type.label(), std::chrono::round<std::chrono::milliseconds>(took).count()));
}

} // namespace partita::detail
