#include "partita/actors/admin/types.hpp"

#include "partita/actors/register.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

// So that the commands work on any cluster.
PARTITA_REGISTER_MAP(std::string, std::string);
PARTITA_REGISTER(partita::builtin::increment);

namespace partita::detail {
namespace {

/// It loads a copy in memory, as a library whose file is written over crashes whoever has it.
void load_library(const std::filesystem::path& library) {
  const int descriptor = memfd_create("partita-library", MFD_CLOEXEC);
  const auto copy = fmt::format("/proc/self/fd/{}", descriptor);
  std::error_code problem;
  copy_file(library, copy, std::filesystem::copy_options::overwrite_existing, problem);
  // The descriptor stays open, so that no other library gets its name.
  if (!problem && dlopen(copy.c_str(), RTLD_NOW | RTLD_NODELETE) != nullptr)
    return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is per thread
  auto why = problem ? copy + ": " + problem.message() : dlerror();
  close(descriptor);
  if (why.contains("undefined symbol"))
    why += fmt::format("; build it against Partita {}, and link a program of your own that loads "
                       "it with partita::host",
                       version);
  boost::replace_all(why, copy, library.string());
  throw error{errc::invalid_argument, "libraries: cannot load " + printable(why)};
}

} // namespace

void register_types(const std::vector<std::string>& libraries) {
  static std::mutex mutex;
  static std::set<std::filesystem::path> loaded;
  const std::scoped_lock lock{mutex};
  for (const auto& path : libraries) {
    const auto library = (std::filesystem::current_path() / path).lexically_normal();
    if (!loaded.contains(library))
      load_library(std::filesystem::current_path() / path);
    loaded.insert(library);
  }
}

} // namespace partita::detail
