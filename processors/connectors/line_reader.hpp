#pragma once

#include "partita/processors/jobs/context.hpp"

#include <fstream>

namespace partita::detail {

/// The lines of a file that start at or after `begin` and before `end`.
struct file_piece {
  std::string path;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Of the whole file, when it was listed.
  std::uint64_t size = 0;

  void serialize(auto& ar, unsigned) { ar & path & begin & end & size; }
};

/// The files at `paths` and in their folders, whole. Throws `bad_input`, but not for one that is
/// missing if files `may_vanish`.
std::vector<file_piece> list_files(const std::vector<std::string>& paths, bool may_vanish = false);

/// Cuts `pieces` into shares of about the same size, inside files only if it `may_split`.
std::vector<std::vector<file_piece>> deal_files(const std::vector<file_piece>& pieces,
                                                std::size_t shares, bool may_split);

/// A line ends with LF, CR LF or CR. A leading byte-order mark is not text.
class line_reader {
public:
  /// Where a piece has been cut.
  enum class cut : bool {
    anywhere,
    /// At `begin` and at `size`, past which nothing is read.
    between_lines,
  };

  /// Throws if the file cannot be read, or is UTF-16.
  line_reader(file_piece piece, const processor_context& context, cut where = cut::anywhere);
  line_reader(const line_reader&) = delete;
  line_reader& operator=(const line_reader&) = delete;
  ~line_reader() { context_.release(block_.size()); }

  /// It lasts until the next call.
  std::optional<std::string_view> next();

  /// Where the next line starts in the file.
  std::uint64_t offset() const noexcept { return base_ + start_; }

  /// The file, and the number of the line that it gave last.
  std::string where() const;

private:
  /// Reads on, and keeps what is from `start_` on. False at the end of the file.
  bool read_more();
  /// Finds the end of the next run of bytes up to an LF. False past the end of the piece.
  bool find_feed();
  void seek(std::uint64_t place);
  void skip_to_first_line();

  file_piece piece_;
  std::uint64_t end_of_reading_;
  const processor_context& context_;
  std::ifstream file_;
  std::string block_;
  /// The place in the file of the block's first byte, and of the last line.
  std::uint64_t base_ = 0;
  std::uint64_t latest_ = 0;
  /// In the block: the next line, the end of its run, and the end of what has been read.
  std::size_t start_ = 0;
  std::size_t feed_ = 0;
  std::size_t filled_ = 0;
  bool is_in_run_ = false;
};

} // namespace partita::detail
