#include "partita/processors/routine.hpp"

namespace partita::detail {

processor_type::processor_type(std::vector<type_tag> parts, loader load, type_tag map,
                               replication_style how, bool returns, routine_kind what)
    : factory(what == routine_kind::query ? "query" : "processor", std::move(parts), load),
      entry_type(map),
      style(how),
      has_result(returns),
      kind(what) {}

void blame_serializing(std::string_view what) {
  throw current_error(errc::serialization_failed).within("serializing the " + std::string{what});
}

} // namespace partita::detail
