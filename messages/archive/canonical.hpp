#pragma once

// When two objects are the same to the grid: when they serialize the same fields. That needs no
// `operator==` and no `std::hash`, and gives one answer in every build.

#include "partita/messages/archive/oarchive.hpp"
#include "partita/messages/hash.hpp"
#include "partita/messages/ids.hpp"

namespace partita::detail {

template <class T>
concept whole_number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
bool same(const T& a, const T& b) {
  if constexpr (whole_number<T> || std::is_same_v<T, std::string>) {
    return a == b;
  } else if constexpr (bitwise<T>) {
    return std::memcmp(&a, &b, sizeof a) == 0;
  } else if constexpr (is_a<T, std::pair>) {
    return same(a.first, b.first) && same(a.second, b.second);
  } else {
    buffer left;
    buffer right;
    oarchive{left, form::canonical} << a;
    oarchive{right, form::canonical} << b;
    return left.view() == right.view();
  }
}

/// Where a key belongs. The low half of the hash picks the partition, the high half the position. A
/// key with a `partition_key()` takes the low half from what that gives.
class key_hash {
public:
  key_hash() = default;

  template <class K>
  static key_hash of(const K& key) {
    if constexpr (whole_number<K>) {
      return key_hash{dice{static_cast<std::uint64_t>(key)}.roll()};
    } else if constexpr (std::is_same_v<K, std::string> || std::is_same_v<K, std::string_view>) {
      return key_hash{hash_bytes(key)};
    } else {
      buffer bytes;
      oarchive{bytes, form::canonical} << key;
      auto bits = hash_bytes(bytes.view());
      if constexpr (requires(K& changeable) { changeable.partition_key(); })
        bits = (bits & ~low_half) | (of(key.partition_key()).bits_ & low_half);
      return key_hash{bits};
    }
  }

  partition_id partition(std::size_t partitions) const noexcept {
    return static_cast<partition_id>(((bits_ & low_half) * partitions) >> 32U);
  }

  position place() const noexcept { return static_cast<position>(bits_ >> 32U); }

  std::uint64_t bits() const noexcept { return bits_; }

  void serialize(auto& ar, unsigned) { ar & bits_; }

private:
  static constexpr std::uint64_t low_half = 0xffff'ffffU;

  explicit key_hash(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

} // namespace partita::detail
