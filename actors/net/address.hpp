#pragma once

#include "partita/actors/config.hpp"

#include <utility> // Boost 1.74's Asio uses std::exchange without it

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace partita::detail {

namespace asio = boost::asio;
using endpoint = asio::ip::tcp::endpoint;

/// The addresses in a node's settings, resolved.
struct address_plan {
  endpoint listen;
  /// Sorted. Empty if none were given.
  std::vector<endpoint> seeds;
  std::size_t own_index = 0;
};

/// Throws `invalid_argument` for an address that is malformed, unknown, repeated or not allowed.
address_plan resolve_addresses(asio::io_context& io, const config& settings);

/// "127.0.0.1:5701" or "[::1]:5701"
std::string to_string(const endpoint& address);

} // namespace partita::detail
