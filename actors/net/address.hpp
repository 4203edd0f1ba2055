#pragma once

#include "partita/actors/config.hpp"

#include <optional>
#include <utility> // Boost 1.74's Asio uses std::exchange without it

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace partita::detail {

namespace asio = boost::asio;
using endpoint = asio::ip::tcp::endpoint;

/// The addresses in a node's settings, resolved.
struct address_plan {
  /// A client has none.
  std::optional<endpoint> listen;
  /// Set if the others reach it at another.
  std::optional<endpoint> advertised;
  std::vector<endpoint> seeds;
};

inline bool may_leave_loopback(const config& settings) noexcept {
  return settings.insecure || has_tls(settings);
}

/// Both throw `invalid_argument` for an address that is malformed, unknown, repeated or not
/// allowed.
endpoint resolve(asio::io_context& io, std::string_view setting, std::string_view text,
                 bool may_be_remote);
address_plan resolve_addresses(asio::io_context& io, const config& settings);

/// "127.0.0.1:5701" or "[::1]:5701", and back.
std::string to_string(const endpoint& address);
std::optional<endpoint> endpoint_of(std::string_view text);

} // namespace partita::detail
