#pragma once

#include "partita/messages/hash.hpp"

#include <cstring>
#include <string>

namespace partita::detail {

/// A string of up to 15 bytes in two words, which are quick to copy, hash and compare.
struct short_text {
  static constexpr std::size_t longest = 15;

  /// The bytes, then zeros, and the size in the last.
  std::uint64_t head = 0;
  std::uint64_t tail = 0;

  /// Requires no more than `longest`. Its reads overlap, so that it needs no loop.
  [[gnu::always_inline]] static short_text of(std::string_view text) noexcept {
    const auto size = text.size();
    const auto load = [&]<class Word>(Word word, std::size_t at) -> std::uint64_t {
      return std::memcpy(&word, text.data() + at, sizeof word), word;
    };
    const auto placed = [&](auto word, std::size_t at) { return load(word, at) << (8 * at); };
    short_text made{0, std::uint64_t{size} << 56U};
    if (size >= 8) {
      made.head = load(std::uint64_t{}, 0);
      made.tail |= load(std::uint64_t{}, size - 8) >> (8 * (longest - size)) >> 8U;
    } else if (size >= 4) {
      made.head = placed(std::uint32_t{}, 0) | placed(std::uint32_t{}, size - 4);
    } else if (size != 0) {
      made.head = placed(std::uint8_t{}, 0) | placed(std::uint8_t{}, size / 2) |
                  placed(std::uint8_t{}, size - 1);
    }
    return made;
  }

  bool operator==(const short_text&) const = default;

  std::string text() const { return {reinterpret_cast<const char*>(this), tail >> 56U}; }
  [[gnu::always_inline]] std::uint64_t hash() const noexcept {
    return mix(head + 0x9e3779b97f4a7c15U * (tail ^ (tail >> 32U)));
  }
};

} // namespace partita::detail
