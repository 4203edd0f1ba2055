#pragma once

#include "partita/messages/limits.hpp"

#include <spdlog/logger.h>

namespace partita::detail {

/// Warns of closed connections, but lets nobody fill the disk that way. For one thread.
class stranger_log {
public:
  explicit stranger_log(spdlog::logger& log) : log_(log) {}

  void warn(std::string_view remote, std::string_view why) {
    if (const auto now = clock::now(); now >= until_) {
      until_ = now + std::chrono::minutes{1};
      count_ = 0;
    }
    ++count_;
    if (count_ <= limits::stranger_warnings)
      log_.warn(fmt::format(
          "closed the connection with {}: {}{}", remote, why,
          count_ == limits::stranger_warnings ? "; no more are logged for a minute" : ""));
  }

private:
  using clock = std::chrono::steady_clock;

  spdlog::logger& log_;
  clock::time_point until_;
  std::size_t count_ = 0;
};

} // namespace partita::detail
