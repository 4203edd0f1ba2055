#pragma once

#include <cstddef>

namespace partita::detail {

/// Starts to fetch the cache lines of `size` bytes side by side. GCC drops a call of a function
/// that only prefetches, so this and its like must be inlined.
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t size) noexcept {
  constexpr std::size_t line = 64;
  const auto* bytes = static_cast<const char*>(start);
  for (std::size_t offset = 0; offset < size; offset += line)
    __builtin_prefetch(bytes + offset);
  __builtin_prefetch(bytes + size - 1);
}

} // namespace partita::detail
