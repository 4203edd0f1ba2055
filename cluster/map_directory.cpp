#include "partita/cluster/map_directory.hpp"

#include "partita/messages/hash.hpp"
#include "partita/messages/limits.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

std::string describe(const wire::map_definition& map) {
  return fmt::format("map<{}> {} with {} backup{}", map.types, in_quotes(map.name), map.backups,
                     map.backups == 1 ? "" : "s");
}

} // namespace

map_id id_of_map(std::string_view name) noexcept {
  return map_id{hash_bytes(name)};
}

std::optional<error> conflict_between(const wire::map_definition& held,
                                      const wire::map_definition& wanted) {
  if (held.name == wanted.name && held.store == wanted.store && held.backups == wanted.backups)
    return std::nullopt;
  return error{errc::map_conflict,
               fmt::format("cannot open {}, because there is {}; use the same types and options "
                           "everywhere, or another name",
                           describe(wanted), describe(held))};
}

wire::map_defined map_directory::decide(const wire::map_definition& wanted) {
  const auto id = id_of_map(wanted.name);
  if (!maps_.contains(id) && maps_.size() >= limits::maps)
    return {wanted, error{errc::overloaded, fmt::format("cannot open {}: the cluster has {} maps",
                                                        describe(wanted), limits::maps)}};
  return {maps_.try_emplace(id, wanted).first->second, std::nullopt};
}

void map_directory::learn(const wire::map_defined& decision) {
  if (!decision.failure)
    maps_.try_emplace(id_of_map(decision.definition.name), decision.definition);
}

const wire::map_definition* map_directory::find(std::string_view name) const {
  const auto found = maps_.find(id_of_map(name));
  return found == maps_.end() ? nullptr : &found->second;
}

} // namespace partita::detail
