#include "connection.hpp"

#include <partita/cluster/jobs/record.hpp>

#include <spdlog/logger.h>

#include <thread>

namespace partita::program {
namespace {

config for_a_client(config settings) {
  const auto own = settings.advertise.empty() ? settings.listen : settings.advertise;
  if (settings.seeds.empty() && settings.etcd.empty())
    settings.seeds = {own.empty() ? "127.0.0.1:5701" : own};
  settings.role = role::client;
  settings.listen = settings.advertise = settings.metrics = settings.name = {};
  settings.libraries.clear();
  settings.join_timeout = settings.leave_timeout = settings.call_timeout;
  settings.logger = std::make_shared<spdlog::logger>(""); // errors say it all
  const auto name = std::exchange(settings.cluster_name, "any");
  settings = detail::checked(std::move(settings));
  settings.cluster_name = name;
  return settings;
}

} // namespace

connection::connection(config settings)
    : settings_(for_a_client(std::move(settings))), visitor_(settings_) {}

survey connection::look() {
  auto seen = visitor_.ask_all();
  if (!seen.map)
    throw error{errc::member_lost, hindrance(seen)};
  return seen;
}

const node& connection::client() {
  if (client_)
    return *client_;
  // An election takes a moment.
  const auto deadline = std::chrono::steady_clock::now() + timeout() / 3;
  auto seen = look();
  for (; !seen.leader() && std::chrono::steady_clock::now() < deadline; seen = look())
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  if (!seen.leader())
    throw error{errc::join_failed, "this command needs a leader: " + hindrance(seen)};
  config own{.insecure = settings_.insecure,
             .cluster_name = seen.answers.begin()->second.cluster_name,
             .partitions = seen.map->partitions(),
             .join_timeout = timeout(),
             .call_timeout = timeout(),
             .logger = settings_.logger,
             .role = role::client,
             .failure_timeout = settings_.failure_timeout,
             .leave_timeout = timeout(),
             .secret = settings_.secret,
             .tls_certificate = settings_.tls_certificate,
             .tls_key = settings_.tls_key,
             .tls_ca = settings_.tls_ca};
  own.insecure &= !detail::has_tls(own); // it was for etcd
  for (const auto& [who, answer] : seen.answers)
    if (seen.map->is_present(who))
      own.seeds.push_back(answer.who.address);
  return client_.emplace(std::move(own));
}

bool connection::has_jobs() {
  return look().map->find_map(detail::ledger_name) != nullptr;
}

std::string label(const member& who) {
  return who.name.empty() ? who.address : who.name;
}

std::string hindrance(const survey& seen) {
  for (const auto& [who, answer] : seen.answers)
    if (!answer.hindrance.empty())
      return to_string(answer.who) + " says: " + answer.hindrance;
  return "the leader does not answer";
}

} // namespace partita::program
