#include "partita/processors/connectors/held_file.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/hash.hpp"
#include "partita/messages/limits.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace partita::detail {
namespace {

struct stat status_of(std::FILE* file) {
  struct stat found{};
  fstat(fileno(file), &found);
  return found;
}

} // namespace

std::optional<held_file> held_file::open(const std::string& path, std::uint64_t inode) {
  held_file made{std::fopen(path.c_str(), "re")};
  if (const auto why = errno; !made.file_ && why != ENOENT)
    throw error{errc::bad_input,
                fmt::format("file {}: {}", in_quotes(path), std::generic_category().message(why))};
  if (!made.file_ || status_of(made.file_.get()).st_ino != inode)
    return std::nullopt;
  return made;
}

std::uint64_t held_file::size() const {
  return static_cast<std::uint64_t>(status_of(file_.get()).st_size);
}

std::uint64_t held_file::fingerprint(std::uint64_t offset) const {
  const auto span = std::min<std::uint64_t>(offset, limits::kib);
  return offset == 0 ? 0 : hash_bytes(bytes(0, span) + bytes(offset - span, offset));
}

std::optional<std::uint64_t> held_file::end_of_lines(std::uint64_t from, std::uint64_t end) const {
  from -= std::min<std::uint64_t>(from, 1);
  if (end > from && bytes(end - 1, end) == "\r")
    --end;
  while (end > from) {
    const auto start = end - std::min<std::uint64_t>(end - from, 16 * limits::kib);
    if (const auto last = bytes(start, end).find_last_of("\r\n"); last != std::string::npos)
      return start + last + 1;
    end = start;
  }
  return std::nullopt;
}

std::string held_file::bytes(std::uint64_t from, std::uint64_t end) const {
  std::string read(end - from, '\0');
  const auto count = pread(fileno(file_.get()), read.data(), read.size(), static_cast<off_t>(from));
  read.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return read;
}

} // namespace partita::detail
