#include "partita/actors/calls/map_state.hpp"

#include <fmt/format.h>

namespace partita::detail {

std::string describe(const call& what) {
  const auto& table = what.map->table;
  return fmt::format("map {}: {} on {}", in_quotes(what.map->definition.name),
                     what.processor != nullptr ? what.processor->label() : "size",
                     to_string(*table.find(table.chain(what.chain).primary())));
}

error describe(const call& what, const error& failure) {
  const auto effect = what.is_read_only() ? outcome::not_applied : failure.outcome();
  const bool lacks_processor = failure.code() == errc::unknown_type && what.processor != nullptr;
  return {failure.code(),
          fmt::format("{}: {}{}", describe(what), failure.what(),
                      lacks_processor ? "; " + what.processor->advice() : ""),
          effect};
}

} // namespace partita::detail
