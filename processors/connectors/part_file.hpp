#pragma once

// A run writes its files into a hidden folder, and the settlers move those of the run that counts
// out of it. In a stream each snapshot has files of its own, which their writers move once it
// counts.

#include "partita/processors/jobs/context.hpp"

#include <cstdio>

namespace partita::detail {

/// How the names of those folders begin.
inline constexpr std::string_view staging_prefix = ".partita-";

/// The files of one processor.
class part_file {
public:
  /// Throws if `folder` has other files that are not hidden.
  part_file(const std::string& folder, const processor_context& context);

  void write_line(std::string_view line);
  /// Returns once all is on the disk.
  void finish();
  /// Moves the finished files out, up to that snapshot.
  void commit(std::uint64_t snapshot);

private:
  struct closer {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void open();
  [[noreturn]] void refuse() const;

  const processor_context& context_;
  std::string hidden_;
  std::string path_;
  bool is_empty_ = true;
  std::map<std::uint64_t, std::string> finished_;
  std::unique_ptr<std::FILE, closer> file_;
};

/// Every member runs one, so it does not matter whether they share the folder.
wire::parcel file_settlers(const std::string& folder);

/// Throws `invalid_argument` if it would not be read back as one field.
std::string_view checked_field(std::string_view text, std::string_view separators);

} // namespace partita::detail
