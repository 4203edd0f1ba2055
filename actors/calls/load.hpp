#pragma once

#include "partita/messages/limits.hpp"

#include <atomic>
#include <cstdint>

namespace partita::detail {

/// A number of calls and of their bytes, in one word that any thread may change.
class load {
public:
  void add(std::size_t bytes) noexcept { word_.fetch_add(one_call_of(bytes)); }
  void remove(std::size_t bytes) noexcept { word_.fetch_sub(one_call_of(bytes)); }

  std::size_t calls() const noexcept { return word_.load() & call_mask; }

  bool is_below(std::size_t calls, std::size_t bytes) const noexcept {
    const auto word = word_.load();
    return (word & call_mask) < calls && (word >> call_bits) < bytes / unit;
  }

private:
  static constexpr unsigned call_bits = 32;
  static constexpr std::uint64_t call_mask = (std::uint64_t{1} << call_bits) - 1;
  static constexpr std::size_t unit = 256;

  static std::uint64_t one_call_of(std::size_t bytes) noexcept {
    return 1 + ((bytes / unit) << call_bits);
  }

  std::atomic<std::uint64_t> word_{0};
};

} // namespace partita::detail
