#include "partita/processors/query/predicates.hpp"

#include <fmt/format.h>

namespace partita::detail {

void refuse_bound(long double given) {
  throw error{
      errc::invalid_argument,
      fmt::format("{} does not fit the attribute's type of whole numbers; round or clamp it",
                  given)};
}

} // namespace partita::detail
