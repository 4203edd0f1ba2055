#include "corpus.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <unordered_set>

namespace partita::apps {
namespace {

namespace fs = std::filesystem;

class text_generator {
public:
  text_generator() {
    std::vector<double> weights;
    for (std::size_t rank = 1; rank <= 100'000; ++rank) {
      weights.push_back(1.0 / static_cast<double>(rank));
      const auto shortest = 1 + static_cast<std::size_t>(std::bit_width(rank)) / 3;
      auto& word = vocabulary_.emplace_back(shortest + random_() % 4, ' ');
      std::ranges::generate(word, [&] { return static_cast<char>('a' + random_() % 26); });
    }
    ranks_ = {weights.begin(), weights.end()};
  }

  std::string operator()(std::size_t bytes) {
    std::string text;
    while (text.size() < bytes) {
      const auto start = text.size();
      while (text.size() < start + 64)
        text += vocabulary_[ranks_(random_)] + ' ';
      text[start] = static_cast<char>(text[start] - 'a' + 'A');
      text.back() = '\n';
    }
    return text;
  }

private:
  std::mt19937_64 random_{1};
  std::vector<std::string> vocabulary_;
  std::discrete_distribution<std::size_t> ranks_;
};

std::string text_in(const std::string& folder) {
  std::string all;
  for (const auto& file : fs::directory_iterator{folder}) {
    const auto text = (std::ostringstream{} << std::ifstream{file.path()}.rdbuf()).str();
    all += text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0) + '\n';
  }
  if (all.empty())
    throw std::runtime_error{folder + " has no files"};
  return all;
}

} // namespace

corpus::corpus(std::size_t bytes, const std::optional<std::string>& sample)
    : folder_(fs::temp_directory_path() / ("partita-text-" + std::to_string(getpid()))) {
  constexpr std::size_t files = 12; // Jet gives each file to one processor
  const auto given = sample ? text_in(*sample) : "";
  text_generator generate;
  std::unordered_set<std::string> seen;
  fs::create_directory(folder_);
  for (std::size_t number = 0; number < files; ++number) {
    auto text = sample ? given : generate(bytes / files);
    while (text.size() < bytes / files / 2)
      text += given;
    if (!(std::ofstream{folder_ + '/' + std::to_string(number)} << text << std::flush))
      throw std::runtime_error{"cannot write in " + folder_};
    std::ranges::transform(text, text.begin(),
                           [](char c) { return std::tolower(c, std::locale::classic()); });
    std::istringstream in{text};
    for (std::string word; in >> word; ++words_)
      seen.insert(word);
  }
  different_words_ = seen.size();
}

corpus::~corpus() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

} // namespace partita::apps
