#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace partita::detail {

/// An open file. It stays the same one through a renaming or a removal, and meanwhile no other can
/// be given its inode number.
class held_file {
public:
  /// None unless the file at `path` has that number. Throws `bad_input` if it cannot be read.
  static std::optional<held_file> open(const std::string& path, std::uint64_t inode);

  std::uint64_t size() const;

  /// The hash of the first bytes, and of the last before `offset`.
  std::uint64_t fingerprint(std::uint64_t offset) const;

  /// The last place between the two where a line has ended. None has at a CR that is the last byte,
  /// as an LF may follow.
  std::optional<std::uint64_t> end_of_lines(std::uint64_t from, std::uint64_t end) const;

private:
  struct closer {
    void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
  };

  explicit held_file(std::FILE* file) : file_(file) {}
  std::string bytes(std::uint64_t from, std::uint64_t end) const;

  std::unique_ptr<std::FILE, closer> file_;
};

} // namespace partita::detail
