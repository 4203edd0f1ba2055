#pragma once

#include <optional>
#include <string>

namespace partita::apps {

/// A temporary folder of text files for the word count, and what counting them must give.
class corpus {
public:
  /// About so many `bytes`: the files of the folder `sample` again and again, or else words drawn
  /// by Zipf's law.
  corpus(std::size_t bytes, const std::optional<std::string>& sample);
  corpus(const corpus&) = delete;
  corpus& operator=(const corpus&) = delete;
  ~corpus();

  const std::string& folder() const noexcept { return folder_; }
  std::size_t words() const noexcept { return words_; }
  std::size_t different_words() const noexcept { return different_words_; }

private:
  std::string folder_;
  std::size_t words_ = 0;
  std::size_t different_words_ = 0;
};

} // namespace partita::apps
