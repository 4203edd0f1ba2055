#include "demos.hpp"
#include "trio.hpp"
#include "word_reader.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

namespace partita::apps {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view map_name = "words";

struct add {
  std::int64_t count = 0;

  void operator()(entry<std::string, std::int64_t>& e) const {
    e.set((e.exists() ? e.value() : 0) + count);
  }
  void serialize(auto& ar, unsigned) { ar & count; }
};

/// Counts a block each turn, and adds its counts to the map when it has many or has finished.
class counter {
public:
  explicit counter(std::vector<std::string> files) : files_(std::move(files)) {}

  void init(const processor_context& context) { context_ = &context; }

  bool complete() {
    constexpr std::size_t most_words_held = 100'000;
    if (!reader_ && !files_.empty()) {
      reader_ = std::make_unique<word_reader>(std::move(files_.back()));
      files_.pop_back();
    }
    if (reader_ && !reader_->read_block([&](const std::string& word) { ++counts_[word].count; }))
      reader_.reset();
    const bool is_done = !reader_ && files_.empty();
    if (is_done || counts_.size() >= most_words_held) {
      context_->wait_for(
          context_->map<std::string, std::int64_t>(map_name).submit_to_each(counts_));
      counts_.clear();
    }
    return is_done;
  }

private:
  std::vector<std::string> files_;
  const processor_context* context_ = nullptr;
  std::unique_ptr<word_reader> reader_;
  std::unordered_map<std::string, add> counts_;
};

/// Every `hands`-th of `files`, from the one at `hand`.
std::vector<std::string> deal(const std::vector<std::string>& files, std::size_t hand,
                              std::size_t hands) {
  std::vector<std::string> share;
  for (auto i = hand; i < files.size(); i += hands)
    share.push_back(files[i]);
  return share;
}

struct counters {
  std::vector<std::string> files;

  std::vector<counter> get(std::size_t count) const {
    std::vector<counter> made;
    while (made.size() < count)
      made.emplace_back(deal(files, made.size(), count));
    return made;
  }
  void serialize(auto& ar, unsigned) { ar & files; }
};

struct counters_by_member {
  std::vector<std::string> files;

  auto get(std::span<const member> members) const {
    return [this, hands = members.size()](const member& who) {
      return counters{deal(files, who.index, hands)};
    };
  }
  void serialize(auto& ar, unsigned) { ar & files; }
};

std::vector<std::string> files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const auto& path : paths) {
    std::error_code problem;
    const auto status = fs::status(path, problem);
    if (fs::is_regular_file(status)) {
      files.push_back(path);
    } else if (fs::is_directory(status)) {
      for (const auto& found : fs::recursive_directory_iterator{path})
        if (found.is_regular_file())
          files.push_back(found.path());
    } else {
      throw std::runtime_error{
          fmt::format("cannot read {:?}: {}", path,
                      problem ? problem.message() : "it is no file and no folder")};
    }
  }
  return files;
}

} // namespace

void run_words(const std::vector<std::string>& paths, bool all) {
  constexpr std::size_t top = 20;
  dag graph;
  graph.vertex("count", counters_by_member{files_in(paths)});
  const trio cluster;
  const auto words = cluster.node().map<std::string, std::int64_t>(map_name);
  cluster.node().submit(graph).join();

  const auto counts =
      words.execute_on_entries([](const entry<std::string, std::int64_t>& e) { return e.value(); });
  std::vector<std::pair<std::int64_t, std::string_view>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [word, count] : counts)
    ranked.emplace_back(-count.value(), word);
  std::ranges::sort(ranked);
  for (const auto& [negated, word] : ranked | std::views::take(all ? ranked.size() : top))
    fmt::print("{}\t{}\n", -negated, word);
}

} // namespace partita::apps
