#include "partita/processors/registry/build_place.hpp"

#include "partita/messages/error.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace partita::detail {
namespace {

using segment = ElfW(Phdr);

struct search {
  std::uintptr_t address;
  std::string place;
};

std::span<const unsigned char> build_id_in(const dl_phdr_info& module, const segment& notes) {
  const auto padded = [&](std::size_t n) { return (n + notes.p_align - 1) & ~(notes.p_align - 1); };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
  std::span rest{reinterpret_cast<const unsigned char*>(module.dlpi_addr + notes.p_vaddr),
                 notes.p_memsz};
  for (ElfW(Nhdr) note{}; rest.size() >= sizeof note;) {
    std::memcpy(&note, rest.data(), sizeof note);
    const auto start = padded(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID)
      return rest.subspan(start, note.n_descsz);
    rest = rest.subspan(std::min(rest.size(), padded(start + note.n_descsz)));
  }
  return {};
}

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* data) {
  auto& [address, place] = *static_cast<search*>(data);
  const auto offset = address - module->dlpi_addr;
  const std::span segments{module->dlpi_phdr, module->dlpi_phnum};
  const auto holds_it = [&](const segment& s) {
    return s.p_type == PT_LOAD && offset - s.p_vaddr < s.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_it))
    return 0;
  for (const auto& s : segments)
    if (s.p_type == PT_NOTE)
      if (const auto id = build_id_in(*module, s); !id.empty())
        place = fmt::format("{:02x}+{:x}", fmt::join(id, ""), offset);
  return 1;
}

} // namespace

std::string build_place(const void* object) {
  search wanted{reinterpret_cast<std::uintptr_t>(object), {}};
  dl_iterate_phdr(search_module, &wanted);
  if (wanted.place.empty())
    throw error{errc::unknown_type, "lambdas and local types are known by their program's build "
                                    "id, and this one has none; link it with -Wl,--build-id"};
  return wanted.place;
}

} // namespace partita::detail
