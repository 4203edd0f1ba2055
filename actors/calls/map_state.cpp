#include "partita/actors/calls/map_state.hpp"

#include <fmt/format.h>

namespace partita::detail {

std::string describe(const call& what) {
  const auto cluster = what.map->cluster.get();
  const auto* plain_name = what.work.shape == wire::shape::events ? "reading events" : "size";
  const auto* copies = cluster->find(what.chain);
  return fmt::format("map {}: {}{}", in_quotes(what.map->definition.name),
                     what.processor != nullptr ? what.processor->label() : plain_name,
                     copies != nullptr ? " on " + cluster->name_of(copies->primary()) : "");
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
