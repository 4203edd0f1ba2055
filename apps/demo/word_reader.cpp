#include "word_reader.hpp"

#include <partita/messages/error.hpp>
#include <partita/messages/limits.hpp>

#include <system_error>
#include <utility>

namespace partita::apps {
namespace {

/// A word is a key, and a key has its length in front.
constexpr std::size_t longest_word = limits::key_bytes - 3;

bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

} // namespace

word_reader::word_reader(std::string path)
    : path_(std::move(path)), file_(path_, std::ios::binary), block_(256 * limits::kib, '\0') {
  if (!file_)
    refuse(std::generic_category().message(errno));
}

bool word_reader::read_block(const std::function<void(const std::string&)>& take) {
  file_.read(block_.data(), std::ssize(block_));
  if (file_.bad())
    refuse("it cannot be read");
  std::string_view text{block_.data(), static_cast<std::size_t>(file_.gcount())};
  if (std::exchange(is_at_start_, false))
    text = without_mark(text);

  const auto end_word = [&] {
    if (!word_.empty())
      take(word_);
    word_.clear();
  };
  for (const char c : text) {
    if (is_space(c))
      end_word();
    else if (word_.size() < longest_word)
      word_ += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    else
      refuse("it has a word of more than " + std::to_string(longest_word) + " bytes");
  }
  if (file_.eof())
    end_word();
  return !file_.eof();
}

std::string_view word_reader::without_mark(std::string_view start) const {
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    refuse("it is UTF-16, whose words are no runs of bytes; save it as UTF-8");
  return start.substr(start.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

void word_reader::refuse(const std::string& why) const {
  throw error{errc::invalid_argument, "file " + detail::in_quotes(path_) + ": " + why};
}

} // namespace partita::apps
