#include "partita/processors/connectors/part_file.hpp"

#include "partita/processors/connectors/file_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace partita::detail {
namespace {

std::string prefix_of(const job_context& context) {
  return fmt::format("{}{}-", staging_prefix, to_string(context.job()));
}

/// None if it is gone, as another member may be clearing it away.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code problem;
  std::vector<std::filesystem::path> found;
  for (std::filesystem::directory_iterator at{folder, problem}; !problem && at != decltype(at){};
       at.increment(problem))
    found.push_back(*at);
  if (problem && problem != std::errc::no_such_file_or_directory)
    throw std::filesystem::filesystem_error{"cannot list the folder", folder, problem};
  return found;
}

} // namespace

std::string absolute_path(const std::string& path) {
  if (path.empty())
    throw error{errc::invalid_argument, "a path is empty"};
  return std::filesystem::absolute(path);
}

part_file::part_file(const std::string& folder, const processor_context& context) {
  const auto refuse_folder = [&](std::string_view why) {
    throw error{errc::invalid_argument, fmt::format("the folder {} {}", in_quotes(folder), why)};
  };
  // It is made first, so that of two jobs at least one sees the other's.
  const auto own = fmt::format("{}/{}{}", folder, prefix_of(context), context.run());
  std::filesystem::create_directories(own);
  for (const auto& held : entries_of(folder)) {
    const auto name = held.filename().string();
    if (!name.starts_with('.'))
      refuse_folder("is not empty, and its files would mix with the job's");
    if (name.starts_with(staging_prefix) && !name.starts_with(prefix_of(context)))
      refuse_folder("is being written by another job; if that is over, remove " + in_quotes(name));
  }
  path_ = fmt::format("{}/part-{:05}", own, context.global_index());
  file_.reset(std::fopen(path_.c_str(), "wxe"));
  if (!file_ && errno == EEXIST)
    refuse_folder("is written by two of the job's sinks; give each its own");
  if (!file_)
    refuse();
}

void part_file::write_line(std::string_view line) {
  if (fwrite_unlocked(line.data(), 1, line.size(), file_.get()) != line.size() ||
      fwrite_unlocked("\n", 1, 1, file_.get()) != 1)
    refuse();
}

void part_file::finish() {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0)
    refuse();
}

void part_file::refuse() const {
  throw error{errc::job_failed, fmt::format("cannot write {}: {}", in_quotes(path_),
                                            std::generic_category().message(errno))};
}

void file_settler::complete() const {
  namespace fs = std::filesystem;
  const auto prefix = prefix_of(*context_);
  const auto committed = prefix + std::to_string(context_->committed_run().value_or(0));
  for (const auto& staged : entries_of(folder_)) {
    if (!staged.filename().string().starts_with(prefix))
      continue;
    std::error_code problem;
    for (const auto& part :
         staged.filename() == committed ? entries_of(staged) : std::vector<fs::path>{}) {
      const auto target = folder_ / part.filename();
      if (fs::exists(target) && fs::exists(part))
        throw error{errc::job_failed, in_quotes(target.string()) + " has been written meanwhile"};
      fs::rename(part, target, problem);
      if (problem && problem != std::errc::no_such_file_or_directory)
        throw fs::filesystem_error{"cannot move the output", part, problem};
    }
    fs::remove_all(staged, problem);
  }
}

std::string_view checked_field(std::string_view text, std::string_view separators) {
  if (text.find_first_of(separators) != std::string_view::npos)
    throw error{errc::invalid_argument, excerpt(text) +
                                            " has a tab or a line break, which would part it; give "
                                            "sinks::files a function that formats each item"};
  return text;
}

} // namespace partita::detail
