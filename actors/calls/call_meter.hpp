#pragma once

#include "partita/cluster/routing/call.hpp"

#include <array>
#include <atomic>

namespace partita::detail {

/// Counts the failures of a node's own calls, and times those to one key. Any thread may call.
///
/// Two readings of the clock would be a tenth of a local call. So a thread that calls quickly times
/// one call in up to 256, which then counts for all since the last.
class call_meter {
public:
  /// The upper ends of the buckets, in seconds. One more takes the rest.
  static constexpr std::array bounds{1e-6, 1e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3,
                                     5e-3, 0.01, 0.05, 0.1,  0.5,    1.0,  5.0};

  explicit call_meter(bool is_timing) : is_timing_(is_timing) {}

  void begin(call& what) const noexcept {
    if (is_timing_ && ++own.calls >= own.stride) [[unlikely]]
      begin_timing(what);
  }

  void end(const call& what, const std::optional<error>& failure) noexcept;

  std::array<std::atomic<std::uint64_t>, bounds.size() + 1> buckets{};
  std::atomic<double> seconds{0};
  /// By `errc`.
  std::array<std::atomic<std::uint64_t>, 256> failures{};

private:
  struct sampling {
    std::uint16_t calls;
    std::uint16_t stride;
    instant last;
  };
  // NOLINTNEXTLINE(*-throwing-static-initialization): it is a constant
  static inline thread_local constinit sampling own{};

  static void begin_timing(call& what) noexcept;

  const bool is_timing_;
};

} // namespace partita::detail
