#pragma once

#include "partita/processors/connectors/file_source.hpp"
#include "partita/processors/connectors/held_file.hpp"

#include <deque>

namespace partita {
namespace detail {

/// How far one file has been read.
struct tail_place {
  std::string path;
  /// Just past the last line that has been emitted.
  std::uint64_t offset = 0;
  /// Of the bytes before that. It tells when the file has been written anew.
  std::uint64_t fingerprint = 0;
  /// When it was last seen to grow, and whether that was long before the snapshot.
  timestamp changed = {};
  bool is_old = false;

  void serialize(auto& ar, unsigned) { ar & path & offset & fingerprint & changed & is_old; }
};

/// Follows the files whose inode numbers, taken as keys, are the processor's. So a file may be
/// renamed. Each is an input, and the input 0 stands for files that are yet to come.
class file_tail {
public:
  static constexpr bool blocking = true;

  explicit file_tail(std::vector<std::string> paths) : paths_(std::move(paths)) {}

  void init(const processor_context& context);
  bool complete(outbox<std::string_view>& out);
  bool snapshot(state_writer& state, outbox<std::string_view>& out);
  void restore(std::uint64_t inode, tail_place place);

private:
  struct followed {
    tail_place place;
    std::size_t input;
    /// Its size when it was last looked at, and the end of its last whole line.
    std::optional<std::uint64_t> size = {};
    std::uint64_t whole = 0;
    /// The listings in a row that have not shown it.
    int misses = 0;
    /// Set while it is read, and for those that have grown last.
    std::optional<held_file> held = {};
  };

  void list();
  void look_at(std::uint64_t inode, const std::string& path, std::uint64_t size);
  /// Looks for it beside where it was. False if it is gone for good.
  bool look_for(std::uint64_t inode, followed& file);
  void hold(std::uint64_t inode, held_file opened);
  void open(std::uint64_t inode);
  /// True once the open piece has been read.
  bool read(outbox<std::string_view>& out);

  std::vector<std::string> paths_;
  const processor_context* context_ = nullptr;
  std::map<std::uint64_t, followed> files_;
  /// Those with lines to read. The last is the one that is open, if any is.
  std::vector<std::uint64_t> due_;
  std::unique_ptr<line_reader> reader_;
  /// Those that are held, the longest first.
  std::deque<std::uint64_t> held_;
};

} // namespace detail

namespace sources {

/// The lines of text files that grow, and of new files in their folders, for ever. A line counts
/// once it has ended. Every member must see the same files.
template <class Tail = detail::file_tail> // so that only its users have it registered
source<std::string_view> growing_lines(file_paths where) {
  for (auto& path : where.paths)
    path = detail::absolute_path(path);
  return from("growing_lines", detail::on_each_member<Tail>(std::move(where.paths))).endless();
}

} // namespace sources
} // namespace partita
