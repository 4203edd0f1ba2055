#pragma once

#include "partita/processors/routine.hpp"

namespace partita::detail {

/// The sum of the hashes of some values. They are hashed many at a time, as reading bytes that have
/// only just been written stalls.
class value_digest {
public:
  value_digest() noexcept {} // NOLINT(*-equals-default): a default could zero `unhashed_`

  /// Gives the size of the value. Throws, with nothing added, if that could not be sent.
  std::size_t add(position place, const auto& value) {
    constexpr std::size_t batch_bytes = 2 * limits::kib;
    if (count_ == unhashed_.size() || written_.size() > batch_bytes)
      hash_written();
    const auto start = written_.size();
    serializing("value", [&] { oarchive{written_, form::canonical} << value; });
    const auto bytes = written_.size() - start;
    check_size("value", bytes, limits::value_bytes);
    unhashed_[count_++] = {place, start, bytes};
    return bytes;
  }

  std::uint64_t finish() noexcept {
    if (count_ != 0)
      hash_written();
    return sum_;
  }

private:
  struct extent {
    position place;
    std::size_t start;
    std::size_t size;
  };

  void hash_written() noexcept;

  std::uint64_t sum_ = 0;
  std::size_t count_ = 0;
  buffer written_;
  std::array<extent, 32> unhashed_;
};

} // namespace partita::detail
