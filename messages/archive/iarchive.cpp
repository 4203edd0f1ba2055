#include "partita/messages/archive/iarchive.hpp"

#include "partita/messages/error.hpp"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

namespace partita::detail {

void refuse_nesting() {
  throw error{errc::too_large,
              fmt::format("objects are nested more than {} deep; flatten them", limits::nesting)};
}

void iarchive::refuse(std::string_view why) {
  throw error{errc::serialization_failed, fmt::format("cannot read what was sent: {}", why)};
}

void iarchive::refuse_version(const std::type_info& type, unsigned found, unsigned own) {
  refuse(fmt::format("{} has class version {}, and this program knows only up to {}; upgrade it",
                     boost::core::demangle(type.name()), found, own));
}

} // namespace partita::detail
