#pragma once

#include <partita/partita.hpp>

namespace partita::apps {

/// A word is a run of bytes between ASCII white space, with A to Z lowered.
struct split_words {
  void operator()(std::string_view line, auto& emit) const {
    std::string lowered{line};
    for (char& c : lowered)
      c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    const auto is_space = [](char c) { return c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r')); };
    for (auto start = lowered.cbegin(), end = start; end != lowered.cend();) {
      start = std::find_if_not(end, lowered.cend(), is_space);
      end = std::find_if(start, lowered.cend(), is_space);
      if (start != end)
        emit(std::string_view{start, end});
    }
  }
};

} // namespace partita::apps
