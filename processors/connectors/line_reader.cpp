#include "partita/processors/connectors/line_reader.hpp"

#include "partita/processors/connectors/part_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace partita::detail {
namespace {

constexpr std::size_t block_bytes = 128 * limits::kib;
constexpr auto end_of_file = std::numeric_limits<std::uint64_t>::max();

[[noreturn]] void refuse_file(const std::string& path, std::string_view why) {
  throw error{errc::bad_input, fmt::format("file {}: {}", in_quotes(path), why)};
}

void add_files(const std::filesystem::path& path, bool may_vanish,
               std::vector<file_piece>& found) try {
  namespace fs = std::filesystem;
  std::error_code problem;
  const auto status = fs::status(path, problem);
  if (fs::is_regular_file(status))
    return found.push_back({path, 0, end_of_file, fs::file_size(path)});
  if (may_vanish && status.type() == fs::file_type::not_found)
    return;
  if (!fs::is_directory(status))
    refuse_file(path, problem ? problem.message() : "it is no file and no folder");
  std::vector<fs::directory_entry> inside{fs::directory_iterator{path}, {}};
  std::ranges::sort(inside);
  for (const auto& each : inside)
    if ((each.is_regular_file() || (each.is_directory() && !each.is_symlink())) &&
        !each.path().filename().string().starts_with(staging_prefix))
      add_files(each, may_vanish, found);
} catch (const std::filesystem::filesystem_error& failure) {
  if (!may_vanish || failure.code() != std::errc::no_such_file_or_directory)
    refuse_file(path, failure.code().message());
}

} // namespace

std::vector<file_piece> list_files(const std::vector<std::string>& paths, bool may_vanish) {
  std::vector<file_piece> found;
  for (const auto& path : paths)
    add_files(path, may_vanish, found);
  return found;
}

std::vector<std::vector<file_piece>> deal_files(const std::vector<file_piece>& pieces,
                                                std::size_t shares, bool may_split) {
  // One more than its bytes, so that empty files are spread too.
  const auto weight = [](const file_piece& piece) {
    return std::min(piece.end, piece.size + 1) - piece.begin;
  };
  std::uint64_t total = 0;
  for (const auto& piece : pieces)
    total += weight(piece);
  const auto each = total / shares + 1;
  std::vector<std::vector<file_piece>> dealt(shares);
  std::uint64_t done = 0;
  for (auto piece : pieces) {
    for (auto room = each - done % each; may_split && room < weight(piece); room = each) {
      dealt[done / each].push_back({piece.path, piece.begin, piece.begin + room, piece.size});
      piece.begin += room;
      done += room;
    }
    dealt[(done + weight(piece) / 2) / each].push_back(piece);
    done += weight(piece);
  }
  return dealt;
}

line_reader::line_reader(file_piece piece, const processor_context& context, cut where)
    : piece_(std::move(piece)),
      end_of_reading_(where == cut::anywhere ? end_of_file : piece_.size),
      context_(context),
      file_(piece_.path, std::ios::binary) {
  if (!file_)
    refuse_file(piece_.path, std::generic_category().message(errno));
  if (std::error_code ignored; std::filesystem::file_size(piece_.path, ignored) < piece_.size)
    refuse_file(piece_.path, "it is shorter here than where it was listed; if each member has its "
                             "own files, set per_member");
  read_more();
  const std::string_view head{block_.data(), filled_};
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff"))
    refuse_file(piece_.path, "it is UTF-16; save it as UTF-8");
  if (piece_.begin != 0 && where == cut::between_lines)
    seek(piece_.begin);
  else if (piece_.begin != 0)
    skip_to_first_line();
  else if (head.starts_with("\xef\xbb\xbf"))
    piece_.end = std::max<std::uint64_t>(piece_.end, (start_ = 3) + 1);
}

std::optional<std::string_view> line_reader::next() {
  if (!is_in_run_ && !find_feed())
    return std::nullopt;
  latest_ = base_ + start_;
  const std::string_view run{block_.data() + start_, feed_ - start_};
  const auto line = run.substr(0, run.find('\r'));
  is_in_run_ = line.size() + 1 < run.size();
  start_ = is_in_run_ ? start_ + line.size() + 1 : std::min(feed_ + 1, filled_);
  return line;
}

std::string line_reader::where() const {
  const std::ifstream again{piece_.path, std::ios::binary};
  std::size_t line = 1;
  int before = 0;
  for (auto left = latest_; left != 0; --left) {
    const auto now = again.rdbuf()->sbumpc();
    line += now == '\r' || (now == '\n' && before != '\r') ? 1 : 0;
    before = now;
  }
  return fmt::format("file {}, line {}", in_quotes(piece_.path), line);
}

bool line_reader::read_more() {
  std::copy(block_.data() + start_, block_.data() + filled_, block_.data());
  base_ += start_;
  filled_ -= std::exchange(start_, 0);
  if (filled_ >= block_.size() / 2) {
    const auto more = std::max<std::size_t>(
        block_.size(), std::clamp<std::uint64_t>(piece_.size, 64, block_bytes));
    context_.hold(more);
    block_.resize(block_.size() + more);
  }
  const auto room = std::min<std::uint64_t>(block_.size(), end_of_reading_ - base_) - filled_;
  file_.read(block_.data() + filled_, static_cast<std::streamsize>(room));
  if (file_.bad())
    refuse_file(piece_.path, "it cannot be read");
  filled_ += static_cast<std::size_t>(file_.gcount());
  return file_.gcount() != 0;
}

bool line_reader::find_feed() {
  if (base_ + start_ >= piece_.end)
    return false;
  for (std::size_t searched = 0;;) {
    feed_ = std::string_view{block_.data(), filled_}.find('\n', start_ + searched);
    if (feed_ != std::string_view::npos)
      return true;
    searched = filled_ - start_;
    if (searched != 0) // it may be too long
      latest_ = base_ + start_;
    if (!read_more())
      return feed_ = filled_, start_ != filled_;
  }
}

void line_reader::seek(std::uint64_t place) {
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(base_ = place));
  filled_ = 0;
}

void line_reader::skip_to_first_line() {
  for (seek(piece_.begin - 1); base_ + start_ < piece_.end && read_more(); start_ = filled_) {
    if (const auto feed = std::string_view{block_.data(), filled_}.find('\n');
        feed != std::string_view::npos) {
      start_ = feed + 1;
      return;
    }
  }
}

} // namespace partita::detail
