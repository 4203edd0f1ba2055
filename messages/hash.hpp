#pragma once

#include <cstdint>
#include <string_view>

namespace partita::detail {

/// XXH3, which gives the same hash in every build and on every machine.
std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0) noexcept;

/// Scrambles one word. Different words give different results.
constexpr std::uint64_t mix(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// SplitMix64: a random generator whose whole state is its seed.
class dice {
public:
  explicit constexpr dice(std::uint64_t seed) noexcept : state_(seed) {}

  constexpr std::uint64_t roll() noexcept { return mix(state_ += 0x9e3779b97f4a7c15U); }

private:
  std::uint64_t state_;
};

} // namespace partita::detail
