#pragma once

#include "partita/messages/member.hpp"

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace spdlog {
class logger;
} // namespace spdlog

namespace partita {

/// The settings of a node. The defaults make a member on its own, with no open port.
struct config {
  /// Where this member listens: "127.0.0.1:5701", "[::1]:5701", or "5701" for loopback.
  std::string listen = {};
  /// Where it looks for its cluster. If there is none, the seeds found one once all are there, each
  /// with this same list.
  std::vector<std::string> seeds = {};
  /// Allows addresses other than loopback with no secret and no certificate. Whoever can reach them
  /// can then read and change everything.
  bool insecure = false;
  /// The same on every member.
  std::string cluster_name = "partita";
  /// The same on every member.
  std::size_t partitions = 271;
  /// How long the node's constructor waits to be let in.
  std::chrono::milliseconds join_timeout = std::chrono::seconds{30};
  /// The deadline of each call, unless its handle has another.
  std::chrono::milliseconds call_timeout = std::chrono::seconds{10};
  /// Unfinished calls at which threads wait. Callers that must not wait have as many again, and
  /// then get `overloaded`.
  std::size_t max_calls_in_flight = 8192;
  /// Without one, warnings and errors go to standard error.
  std::shared_ptr<spdlog::logger> logger = {};
  partita::role role = role::member;
  /// It never helps to found a cluster.
  bool join_only = false;
  /// Where the others reach it, if that is not where it listens.
  std::string advertise = {};
  /// What logs and errors call it, in place of its address.
  std::string name = {};
  /// The copies of a partition are kept in different zones where there are several.
  std::string zone = {};
  /// The silence after which a node is voted out.
  std::chrono::milliseconds failure_timeout = std::chrono::seconds{2};
  /// How long the node's destructor waits for the others to take over. With zero it stops at once.
  std::chrono::milliseconds leave_timeout = std::chrono::minutes{5};
  /// The bytes that a member's entries and journals may take, backups included. Zero is no limit.
  std::size_t memory_limit = 0;
  /// The most offloaded processors, loaders and writers that a member runs at once.
  std::size_t offload_threads = 16;
  /// A type of processor that holds a partition for so long is logged, once.
  std::chrono::milliseconds slow_processor = std::chrono::milliseconds{250};

  /// Puts TLS on every link, and lets in only nodes that have the same. At least 16 bytes, without
  /// the white space around them.
  std::string secret = {};
  /// A file that holds it.
  std::string secret_file = {};
  /// In its place, PEM files. Every node whose certificate the authority has signed is let in.
  std::string tls_certificate = {};
  std::string tls_key = {};
  std::string tls_ca = {};

  /// Where it serves /metrics, /live and /ready, written as `listen` is.
  std::string metrics = {};

  /// The endpoints of an etcd, such as "https://etcd:2379", which then takes the place of both the
  /// seeds and the voters.
  std::vector<std::string> etcd = {};
  /// PEM files, for an etcd that asks for a certificate or has an authority of its own.
  std::string etcd_certificate = {};
  std::string etcd_key = {};
  std::string etcd_ca = {};
  std::string etcd_user = {};
  std::string etcd_password = {};

  /// Shared libraries that register types. They are loaded before the node starts, and for good.
  std::vector<std::string> libraries = {};
};

/// `defaults`, overlaid by the TOML file at `path` unless that is empty, and then by the variables
/// PARTITA_LISTEN, PARTITA_SEEDS and so on. Throws `invalid_argument`, which names the setting.
config read_config(const std::string& path, config defaults = {});

namespace detail {

/// Throws `invalid_argument` for a setting that makes no sense. Fills in the logger, and the secret
/// from its file.
config checked(config settings);

/// Requires that they have been checked.
inline bool has_tls(const config& settings) noexcept {
  return !settings.secret.empty() || !settings.tls_certificate.empty();
}

/// Writes to standard error.
std::shared_ptr<spdlog::logger> make_logger();

/// The contents of a file of settings. Throws `invalid_argument`.
std::string read_small_file(const std::string& path);

/// Throws `invalid_argument` unless `timeout` is positive. One of more than a year becomes a year.
std::chrono::nanoseconds checked_timeout(std::string_view what,
                                         std::chrono::duration<double> timeout);

} // namespace detail
} // namespace partita
