#pragma once

#include "partita/processors/connectors/ends.hpp"
#include "partita/processors/connectors/line_reader.hpp"

namespace partita {

/// Files, and folders to search: one path, or several.
struct file_paths {
  template <class Path>
    requires std::is_constructible_v<std::string, Path>
  explicit(false) file_paths(const Path& path) : paths{std::string(path)} {}
  explicit(false) file_paths(const char* path) : paths{path} {}
  explicit(false) file_paths(std::vector<std::string> several) : paths(std::move(several)) {}
  file_paths(std::initializer_list<std::string> several) : paths(several) {}

  std::vector<std::string> paths;
};

struct file_options {
  /// Each member reads all that it has at those paths. Otherwise all must see the same files, and
  /// share them out. A job with such files cannot restart, as those of a lost member are gone.
  bool per_member = false;
};

namespace detail {

/// A `Format` emits the items of each line, and is told when a file has ended. If it `may_split`,
/// each line stands alone.
template <class Format>
class file_reader {
public:
  static constexpr bool blocking = true;
  using output = Format::output;

  file_reader(std::vector<file_piece> pieces, Format format)
      : pieces_(std::move(pieces)), format_(std::move(format)) {}

  void init(const processor_context& context) { context_ = &context; }

  bool complete(outbox<output>& out) {
    if (!reader_ && next_ != pieces_.size())
      reader_ = std::make_unique<line_reader>(pieces_[next_++], *context_);
    if (reader_ && !read(out))
      reader_.reset();
    return !reader_ && next_ == pieces_.size();
  }

private:
  /// False once the piece has ended.
  bool read(outbox<output>& out) try {
    constexpr int most_lines = 16'384; // some emit nothing
    for (int lines = 0; lines < most_lines && !out.full(); ++lines) {
      const auto line = reader_->next();
      if (!line)
        return format_.end_file(), false;
      format_(*line, out);
    }
    return true;
  } catch (const belated_error&) {
    throw;
  } catch (...) {
    throw current_error(errc::bad_input).within(reader_->where());
  }

  std::vector<file_piece> pieces_;
  Format format_;
  const processor_context* context_ = nullptr;
  std::size_t next_ = 0;
  std::unique_ptr<line_reader> reader_;
};

template <class Format>
struct file_readers {
  /// Those that the member lists itself.
  std::vector<std::string> paths;
  std::vector<file_piece> pieces;
  Format format;

  std::vector<file_reader<Format>> get(std::size_t count) const {
    std::vector<file_reader<Format>> made;
    made.reserve(count);
    for (auto& share :
         deal_files(paths.empty() ? pieces : list_files(paths), count, Format::may_split))
      made.emplace_back(std::move(share), format);
    return made;
  }
  void serialize(auto& ar, unsigned) { ar & paths & pieces & format; }
};

template <class Format>
struct file_readers_by_member {
  std::vector<std::string> paths;
  bool per_member = false;
  Format format;

  auto get(std::span<const member> members) const {
    auto shares = deal_files(per_member ? std::vector<file_piece>{} : list_files(paths),
                             members.size(), Format::may_split);
    return [this, shares = std::move(shares)](const member& who) {
      return file_readers<Format>{per_member ? paths : std::vector<std::string>{},
                                  shares[who.index], format};
    };
  }
  void serialize(auto& ar, unsigned) { ar & paths & per_member & format; }
};

/// Throws `invalid_argument` for an empty path.
std::string absolute_path(const std::string& path);

template <class Format>
auto file_source(std::string name, file_paths where, file_options options, Format format) {
  if (!options.per_member)
    for (auto& path : where.paths)
      path = absolute_path(path);
  auto made = sources::from(std::move(name),
                            file_readers_by_member<Format>{std::move(where.paths),
                                                           options.per_member, std::move(format)});
  made.plan.is_replayable = !options.per_member;
  return made;
}

} // namespace detail
} // namespace partita
