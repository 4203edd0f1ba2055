#include "partita/actors/config.hpp"

#include "partita/cluster/membership/membership.hpp"
#include "partita/messages/error.hpp"
#include "partita/messages/limits.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <fstream>

namespace partita::detail {
namespace {

constexpr std::size_t most_calls_in_flight = 1'000'000;
constexpr std::size_t most_offload_threads = 1024;

[[noreturn]] void refuse(std::string why) {
  throw error{errc::invalid_argument, std::move(why)};
}

void check_discovery(const config& settings) {
  const bool is_client = settings.role == role::client;
  const bool looks_for_others = !settings.seeds.empty() || !settings.etcd.empty();
  if (is_client && !settings.listen.empty())
    refuse("a client does not listen; leave listen empty");
  if (!is_client && settings.listen.empty() && looks_for_others)
    refuse("a member with seeds or etcd must listen; set listen, or make it a client");
  if (!looks_for_others && (settings.role != role::member || settings.join_only))
    refuse("a witness, a client or a node that is join_only founds no cluster, and needs seeds");
  if (settings.listen.empty() && !settings.advertise.empty())
    refuse("a node that does not listen has nothing to advertise; set listen");
}

void check_etcd(const config& settings) {
  if (settings.etcd.empty()) {
    if (!(settings.etcd_certificate + settings.etcd_key + settings.etcd_ca + settings.etcd_user +
          settings.etcd_password)
             .empty())
      refuse("etcd_certificate, etcd_key, etcd_ca, etcd_user and etcd_password need etcd");
    return;
  }
  if (!settings.seeds.empty())
    refuse("seeds and etcd conflict, as etcd says where the members are; set one of them");
  if (settings.role == role::witness)
    refuse("etcd and the role witness conflict, as nobody votes; leave the witness out");
  if (settings.cluster_name.contains('/'))
    refuse("with etcd, cluster_name cannot have a slash");
  if (settings.etcd_certificate.empty() != settings.etcd_key.empty())
    refuse("etcd_certificate and etcd_key go together");
  if (settings.etcd_user.empty() != settings.etcd_password.empty())
    refuse("etcd_user and etcd_password go together");
}

void take_secret_from_file(config& settings) {
  if (!settings.secret.empty())
    refuse("secret and secret_file conflict; set one of them");
  try {
    settings.secret = read_small_file(std::exchange(settings.secret_file, {}));
  } catch (const error& failure) {
    throw failure.within("secret_file");
  }
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; settings.secret.starts_with(mark))
    settings.secret.erase(0, mark.size());
  boost::trim(settings.secret, std::locale::classic());
  if (settings.secret.empty() || settings.secret.contains('\0'))
    refuse("secret_file must hold a line of text, in UTF-8");
}

void check_security(const config& settings) {
  constexpr std::size_t shortest_secret = 16;
  if (!settings.secret.empty() && settings.secret.size() < shortest_secret)
    refuse("the secret must have at least 16 bytes; `openssl rand -hex 32` makes a good one");
  if (settings.tls_certificate.empty() != settings.tls_key.empty() ||
      settings.tls_certificate.empty() != settings.tls_ca.empty())
    refuse("tls_certificate, tls_key and tls_ca go together");
  if (!settings.secret.empty() && !settings.tls_certificate.empty())
    refuse("a secret and tls_certificate conflict; set one of them");
  const auto is_https = [](const std::string& url) { return url.starts_with("https://"); };
  if (settings.insecure && has_tls(settings) && std::ranges::all_of(settings.etcd, is_https))
    refuse("insecure conflicts with a secret or tls_certificate; set one of them");
}

} // namespace

std::shared_ptr<spdlog::logger> make_logger() {
  auto made = std::make_shared<spdlog::logger>("partita",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>());
  made->set_level(spdlog::level::warn);
  return made;
}

std::string read_small_file(const std::string& path) {
  std::string text(limits::settings_bytes + 1, '\0');
  std::ifstream file{path, std::ios::binary};
  if (!file.read(text.data(), std::ssize(text)).eof() && file.fail())
    refuse(
        fmt::format("cannot read {}: {}", in_quotes(path), std::generic_category().message(errno)));
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > limits::settings_bytes)
    refuse(in_quotes(path) + " is larger than 1 MiB");
  return text;
}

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
  if (printable(settings.name) != settings.name)
    refuse("the name of a node must be plain text");
  check_etcd(settings);
  check_discovery(settings);
  if (!settings.secret_file.empty())
    take_secret_from_file(settings);
  if (auto bare = boost::trim_copy(settings.secret, std::locale::classic()); !bare.empty())
    settings.secret = std::move(bare);
  check_security(settings);
  if (!settings.logger)
    settings.logger = make_logger();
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
