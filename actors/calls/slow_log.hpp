#pragma once

#include "partita/processors/routine.hpp"

#include <mutex>

namespace spdlog {
class logger;
} // namespace spdlog

namespace partita::detail {

/// Names each type of processor that holds a partition for too long, once. Any thread may call.
class slow_log {
public:
  slow_log(spdlog::logger& log, std::chrono::nanoseconds threshold)
      : log_(log), threshold_(threshold) {}

  void note(const processor_type* type, std::chrono::nanoseconds took) {
    if (took >= threshold_ && type != nullptr) [[unlikely]]
      report(*type, took);
  }

private:
  void report(const processor_type& type, std::chrono::nanoseconds took);

  spdlog::logger& log_;
  const std::chrono::nanoseconds threshold_;
  std::mutex mutex_;
  std::set<type_id> reported_;
};

} // namespace partita::detail
