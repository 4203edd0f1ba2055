#include "partita/actors/calls/map_state.hpp"

#include "partita/cluster/jobs/record.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

/// Of a call that runs no processor.
const char* plain_name(wire::shape shape) {
  if (shape == wire::shape::count)
    return "size";
  if (shape == wire::shape::checksum)
    return "comparing copies";
  return shape == wire::shape::events ? "reading events" : "the snapshot of a job";
}

} // namespace

std::string describe(const call& what) {
  const auto cluster = what.map->cluster.get();
  const auto* copies = cluster->find(what.chain);
  const auto where = copies != nullptr ? " on " + cluster->name_of(copies->primary()) : "";
  if (what.map->definition.name == ledger_name)
    return "the records of jobs" + where;
  return fmt::format(
      "map {}: {}{}", in_quotes(what.map->definition.name),
      what.processor != nullptr ? what.processor->label() : plain_name(what.work.shape), where);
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
