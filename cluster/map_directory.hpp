#pragma once

#include "partita/messages/wire/members.hpp"

#include <map>

namespace partita::detail {

map_id id_of_map(std::string_view name) noexcept;

/// Why a map cannot be opened as `wanted` when it exists as `held`, if so.
std::optional<error> conflict_between(const wire::map_definition& held,
                                      const wire::map_definition& wanted);

/// The maps of the cluster. The coordinator decides, and every member keeps its decisions.
class map_directory {
public:
  /// On the coordinator: the first definition of a name holds.
  wire::map_defined decide(const wire::map_definition& wanted);

  void learn(const wire::map_defined& decision);

  /// Null if no decision has come.
  const wire::map_definition* find(std::string_view name) const;

private:
  std::map<map_id, wire::map_definition> maps_;
};

} // namespace partita::detail
