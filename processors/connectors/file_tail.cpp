#include "partita/processors/connectors/file_tail.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>

namespace partita::detail {
namespace {

constexpr std::size_t most_held = 32;

/// The inode number and the size. None if there is no such file.
std::optional<std::pair<std::uint64_t, std::uint64_t>> identify(const std::string& path) {
  struct stat found{};
  if (stat(path.c_str(), &found) != 0 || !S_ISREG(found.st_mode))
    return std::nullopt;
  return std::pair{found.st_ino, static_cast<std::uint64_t>(found.st_size)};
}

bool is_at(const std::string& path, std::uint64_t inode) {
  const auto found = identify(path);
  return found && found->first == inode;
}

[[noreturn]] void refuse_loss(const std::string& path, std::string_view why) {
  throw error{errc::events_lost, fmt::format("file {} {}", in_quotes(path), why)};
}

} // namespace

void file_tail::init(const processor_context& context) {
  context_ = &context;
  if (context.committed_snapshot() == 0)
    list_files(paths_); // a path that is wrong from the start is no rotation
}

bool file_tail::complete(outbox<std::string_view>& out) {
  if (due_.empty())
    list();
  while (!due_.empty() && !out.full()) {
    if (!reader_)
      open(due_.back());
    if (read(out))
      due_.pop_back();
  }
  return false;
}

bool file_tail::snapshot(state_writer& state, outbox<std::string_view>& out) {
  constexpr std::chrono::minutes long_ago{1};
  if (!read(out))
    return false;
  due_.clear();
  for (auto& [inode, file] : files_) {
    file.place.is_old =
        file.size == file.place.offset && context_->now() - file.place.changed > long_ago;
    state.put(inode, file.place);
  }
  return true;
}

void file_tail::restore(std::uint64_t inode, tail_place place) {
  const auto size = place.is_old ? std::optional{place.offset} : std::nullopt;
  const auto whole = place.offset;
  files_.emplace(inode, followed{std::move(place), context_->inputs().add(), size, whole});
}

void file_tail::list() {
  for (auto& each : files_)
    ++each.second.misses;
  for (const auto& piece : list_files(paths_, true))
    if (const auto found = identify(piece.path);
        found && std::ranges::binary_search(context_->partitions(),
                                            context_->table().partition_of(found->first)))
      look_at(found->first, piece.path, found->second);
  for (auto at = files_.begin(); at != files_.end();) {
    auto& [inode, file] = *at;
    if (file.misses != 0 && !look_for(inode, file)) {
      context_->inputs().end(file.input);
      std::erase(held_, inode);
      at = files_.erase(at);
      continue;
    }
    if (file.misses == 0 && file.whole > file.place.offset)
      due_.push_back(inode);
    else if (file.misses == 0)
      context_->inputs().caught_up(file.input);
    ++at;
  }
  context_->inputs().caught_up(0);
}

void file_tail::look_at(std::uint64_t inode, const std::string& path, std::uint64_t size) {
  if (!files_.contains(inode))
    files_.emplace(inode, followed{{path}, context_->inputs().add(), 0});
  auto& [place, input, known, whole, misses, held] = files_.at(inode);
  if (known != size || place.path != path || (!held && held_.size() < most_held)) {
    auto opened = held_file::open(path, inode);
    if (!opened) // it is being renamed
      return;
    const bool is_same = size >= std::max(place.offset, known.value_or(0)) &&
                         opened->fingerprint(place.offset) == place.fingerprint;
    const auto end = opened->end_of_lines(is_same ? known.value_or(place.offset) : 0, size);
    if (!is_same && (held || place.path == path || known != place.offset))
      refuse_loss(place.path, "has been cut short or written anew, so lines may be lost; rotate "
                              "files by renaming them");
    if (!is_same) // the number of a file that is gone has been given to a new one
      place = {}, whole = 0;
    check_size("unfinished line of " + in_quotes(path), size - end.value_or(whole),
               limits::value_bytes);
    if (known != size)
      place.changed = context_->now();
    place.path = path;
    known = size;
    whole = end.value_or(whole);
    hold(inode, std::move(*opened));
  }
  misses = 0;
}

void file_tail::hold(std::uint64_t inode, held_file opened) {
  files_.at(inode).held = std::move(opened);
  std::erase(held_, inode);
  held_.push_back(inode);
  if (held_.size() > most_held) {
    files_.at(held_.front()).held.reset();
    held_.pop_front();
  }
}

bool file_tail::look_for(std::uint64_t inode, followed& file) {
  constexpr int most_misses = 3; // one listing may fall into a renaming
  const auto take = [&](const std::string& path) {
    const auto found = identify(path);
    const auto opened =
        found && found->first == inode ? held_file::open(path, inode) : std::nullopt;
    return opened &&
           (file.held || opened->fingerprint(file.place.offset) == file.place.fingerprint) &&
           (look_at(inode, path, opened->size()), true);
  };
  std::error_code problem;
  bool is_found = take(std::string{file.place.path});
  for (std::filesystem::directory_iterator at{std::filesystem::path{file.place.path}.parent_path(),
                                              problem};
       !is_found && !problem && at != decltype(at){}; at.increment(problem))
    is_found = take(at->path());
  if (is_found || file.misses < most_misses)
    return true;
  if ((file.held ? file.held->size() : file.size) != file.place.offset)
    refuse_loss(file.place.path, "has gone before it was known to be read to its end");
  return false;
}

void file_tail::open(std::uint64_t inode) {
  const auto& file = files_.at(inode);
  const auto& [path, offset, fingerprint, changed, is_old] = file.place;
  try {
    reader_ = std::make_unique<line_reader>(
        file_piece{path, offset, std::min<std::uint64_t>(file.whole, offset + limits::slice_bytes),
                   file.whole},
        *context_, line_reader::cut::between_lines);
  } catch (const error&) {
    if (is_at(path, inode) && identify(path).value_or(std::pair{0, 0}).second >= file.whole)
      throw;
  }
  if (auto opened = reader_ ? held_file::open(path, inode) : std::nullopt)
    hold(inode, std::move(*opened));
  else
    reader_.reset(); // the next listing tells what has become of it
}

bool file_tail::read(outbox<std::string_view>& out) try {
  if (!reader_)
    return true;
  auto& file = files_.at(due_.back());
  context_->inputs().select(file.input);
  while (!out.full()) {
    const auto line = reader_->next();
    if (!line) {
      file.place.offset = std::exchange(reader_, nullptr)->offset();
      file.place.fingerprint = file.held ? file.held->fingerprint(file.place.offset) : 0;
      return true;
    }
    out.push(*line);
  }
  return false;
} catch (const belated_error&) {
  throw;
} catch (...) {
  throw current_error(errc::bad_input).within(reader_->where());
}

} // namespace partita::detail
