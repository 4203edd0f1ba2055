#pragma once

#include <fstream>
#include <functional>
#include <string>

namespace partita::apps {

/// Reads the words of a file, a block at a time. A word is a run of bytes between ASCII white
/// space, with A to Z lowered. A leading byte-order mark is not text.
class word_reader {
public:
  /// Throws if the file cannot be opened.
  explicit word_reader(std::string path);

  /// Gives `take` the words that end in the next block. False once the file has ended.
  bool read_block(const std::function<void(const std::string&)>& take);

private:
  [[noreturn]] void refuse(const std::string& why) const;
  std::string_view without_mark(std::string_view start) const;

  std::string path_;
  std::ifstream file_;
  std::string block_;
  std::string word_;
  bool is_at_start_ = true;
};

} // namespace partita::apps
