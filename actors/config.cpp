#include "partita/actors/config.hpp"

#include "partita/cluster/membership/membership.hpp"
#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace partita::detail {
namespace {

constexpr std::size_t most_calls_in_flight = 1'000'000;
constexpr std::size_t most_offload_threads = 1024;

[[noreturn]] void refuse(std::string why) {
  throw error{errc::invalid_argument, std::move(why)};
}

} // namespace

config checked(config settings) {
  using std::chrono::milliseconds;
  check_name("cluster", settings.cluster_name);
  check_range("partitions", settings.partitions, limits::partitions);
  check_range("max_calls_in_flight", settings.max_calls_in_flight, most_calls_in_flight);
  check_range("offload_threads", settings.offload_threads, most_offload_threads);
  const auto check = [](std::string_view what, milliseconds& timeout) {
    timeout = std::chrono::round<milliseconds>(checked_timeout(what, timeout));
  };
  check("join_timeout", settings.join_timeout);
  check("call_timeout", settings.call_timeout);
  check("failure_timeout", settings.failure_timeout);
  check("slow_processor", settings.slow_processor);
  if (settings.leave_timeout.count() < 0)
    refuse("leave_timeout must be 0 or more");
  if (settings.leave_timeout.count() != 0)
    check("leave_timeout", settings.leave_timeout);
  if (settings.failure_timeout < 2 * membership::heartbeat_period)
    refuse("failure_timeout must be at least 500 ms, which is two heartbeats");
  for (const auto& [what, text] : {std::pair{"node", &settings.name}, {"zone", &settings.zone}})
    if (!text->empty())
      check_name(what, *text);
  if (in_quotes(settings.name).size() != settings.name.size() + 2)
    refuse("the name of a node must be plain text");
  const bool is_client = settings.role == role::client;
  if (is_client && !settings.listen.empty())
    refuse("a client does not listen; leave listen empty");
  if (!is_client && settings.listen.empty() && !settings.seeds.empty())
    refuse("a member with seeds must listen; set listen, or make it a client");
  if (settings.seeds.empty() && (settings.role != role::member || settings.join_only))
    refuse("a witness, a client or a node that is join_only founds no cluster, and needs seeds");
  if (settings.listen.empty() && !settings.advertise.empty())
    refuse("a node that does not listen has nothing to advertise; set listen");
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
