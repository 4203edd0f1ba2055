#include "partita/actors/admin/types.hpp"

#include "partita/actors/register.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

// So that the commands work on any cluster.
PARTITA_REGISTER_MAP(std::string, std::string);
PARTITA_REGISTER(partita::builtin::increment);

namespace partita::detail {

void register_types(const std::vector<std::string>& libraries) {
  for (const auto& path : libraries) {
    // A bare name would be looked for all over the system.
    if (dlopen((std::filesystem::current_path() / path).c_str(), RTLD_NOW | RTLD_NODELETE) !=
        nullptr)
      continue;
    const std::string_view why = dlerror(); // NOLINT(concurrency-mt-unsafe): it is per thread
    const auto advice = fmt::format("; build it against Partita {}, and link a program of your own "
                                    "that loads it with partita::host",
                                    version);
    throw error{errc::invalid_argument,
                fmt::format("libraries: cannot load {}{}", printable(why),
                            why.find("undefined symbol") != std::string_view::npos ? advice : "")};
  }
}

} // namespace partita::detail
