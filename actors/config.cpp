#include "partita/actors/config.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace partita::detail {
namespace {

constexpr std::size_t most_calls_in_flight = 1'000'000;

} // namespace

config checked(config settings) {
  using std::chrono::milliseconds;
  check_name("cluster", settings.cluster_name);
  check_range("partitions", settings.partitions, limits::partitions);
  check_range("max_calls_in_flight", settings.max_calls_in_flight, most_calls_in_flight);
  settings.join_timeout =
      std::chrono::round<milliseconds>(checked_timeout("join_timeout", settings.join_timeout));
  settings.call_timeout =
      std::chrono::round<milliseconds>(checked_timeout("call_timeout", settings.call_timeout));
  if (settings.listen.empty() && !settings.seeds.empty())
    throw error{errc::invalid_argument,
                "a member with seeds must listen; set listen to one of them"};
  if (!settings.logger) {
    settings.logger = std::make_shared<spdlog::logger>(
        "partita", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    settings.logger->set_level(spdlog::level::warn);
  }
  return settings;
}

std::chrono::nanoseconds checked_timeout(std::string_view what,
                                         std::chrono::duration<double> timeout) {
  if (!(timeout.count() > 0))
    throw error{errc::invalid_argument, fmt::format("{} must be positive", what)};
  return std::chrono::round<std::chrono::nanoseconds>(
      std::min<std::chrono::duration<double>>(timeout, std::chrono::years{1}));
}

} // namespace partita::detail
