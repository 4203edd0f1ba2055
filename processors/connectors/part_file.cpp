#include "partita/processors/connectors/part_file.hpp"

#include "partita/processors/connectors/file_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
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

/// The names sort as their snapshots do.
std::string name_for(std::uint64_t snapshot, std::string_view rest) {
  return snapshot == 0 ? fmt::format("part-{}", rest)
                       : fmt::format("part-{:010}-{}", snapshot, rest);
}

/// Moves a file out of its hidden folder, unless somebody else just has.
void publish(const std::filesystem::path& part) {
  namespace fs = std::filesystem;
  const auto target = part.parent_path().parent_path() / part.filename();
  if (fs::exists(target) && fs::exists(part))
    throw error{errc::job_failed, in_quotes(target.string()) + " has been written meanwhile"};
  std::error_code problem;
  fs::rename(part, target, problem);
  if (problem && problem != std::errc::no_such_file_or_directory)
    throw fs::filesystem_error{"cannot move the output", part, problem};
}

[[noreturn]] void refuse_folder(const std::string& folder, std::string_view why) {
  throw error{errc::invalid_argument, fmt::format("the folder {} {}", in_quotes(folder), why)};
}

} // namespace

std::string absolute_path(const std::string& path) {
  if (path.empty())
    throw error{errc::invalid_argument, "a path is empty"};
  return std::filesystem::absolute(path);
}

part_file::part_file(const std::string& folder, const processor_context& context)
    : context_(context),
      hidden_(fmt::format("{}/{}{}", folder, prefix_of(context), context.run())) {
  // It is made first, so that of two jobs at least one sees the other's.
  std::filesystem::create_directories(hidden_);
  for (const auto& held : entries_of(folder)) {
    const auto name = held.filename().string();
    if (!name.starts_with('.') && context.committed_snapshot() == 0)
      refuse_folder(folder, "is not empty, and its files would mix with the job's");
    if (name.starts_with(staging_prefix) && !name.starts_with(prefix_of(context)))
      refuse_folder(folder,
                    "is being written by another job; if that is over, remove " + in_quotes(name));
  }
  open();
}

void part_file::open() {
  path_ =
      hidden_ + '/' + name_for(context_.snapshot(), fmt::format("{:05}", context_.global_index()));
  file_.reset(std::fopen(path_.c_str(), "wxe"));
  if (!file_ && errno == EEXIST)
    refuse_folder(std::filesystem::path{hidden_}.parent_path(),
                  "is written by two of the job's sinks; give each its own");
  if (!file_ && errno == ENOENT && context_.snapshot() != 0)
    throw error{errc::member_lost, in_quotes(hidden_) + " is gone, as after a later run has begun"};
  if (!file_)
    refuse();
}

void part_file::write_line(std::string_view line) {
  if (!file_)
    open();
  is_empty_ = false;
  if (fwrite_unlocked(line.data(), 1, line.size(), file_.get()) != line.size() ||
      fwrite_unlocked("\n", 1, 1, file_.get()) != 1)
    refuse();
}

void part_file::finish() {
  if (!file_)
    return;
  if (std::exchange(is_empty_, true) && context_.snapshot() != 0) {
    file_.reset();
    std::filesystem::remove(path_);
    return;
  }
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0)
    refuse();
  file_.reset();
  finished_.emplace(context_.snapshot(), path_);
}

void part_file::commit(std::uint64_t snapshot) {
  while (!finished_.empty() && finished_.begin()->first <= snapshot)
    publish(finished_.extract(finished_.begin()).mapped());
}

void part_file::refuse() const {
  throw error{errc::job_failed, fmt::format("cannot write {}: {}", in_quotes(path_),
                                            std::generic_category().message(errno))};
}

class file_settler {
public:
  static constexpr bool blocking = true;

  explicit file_settler(std::string folder) : folder_(std::move(folder)) {}

  void init(const processor_context& context) { context_ = &context; }
  void complete() const;

private:
  std::string folder_;
  const processor_context* context_ = nullptr;
};

wire::parcel file_settlers(const std::string& folder) {
  return pack_rule(on_each_member<file_settler>(folder).rule);
}

void file_settler::complete() const {
  const auto prefix = prefix_of(*context_);
  const auto through = context_->committed_snapshot();
  for (const auto& staged : entries_of(folder_)) {
    const auto name = staged.filename().string();
    std::uint64_t run = 0;
    if (name.starts_with(prefix))
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), run);
    if (run == 0 || run >= context_->run()) // this settler may have been overtaken
      continue;
    for (const auto& part : entries_of(staged))
      if (run == context_->committed_run() &&
          (through == wire::snapshot_id::all || part.filename() < name_for(through + 1, "")))
        publish(part);
    std::error_code left_to_another;
    std::filesystem::remove_all(staged, left_to_another);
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
