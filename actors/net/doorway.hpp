#pragma once

#include "partita/actors/net/address.hpp"

#include <functional>

namespace partita::detail {

using connection_handler = std::function<void(asio::ip::tcp::socket)>;

/// Throws `join_failed` if the address cannot be had.
asio::ip::tcp::acceptor listen_at(asio::io_context& io, const endpoint& address);

/// Accepts until `acceptor` is closed.
void accept_all(asio::io_context& io, asio::ip::tcp::acceptor& acceptor,
                connection_handler accepted);

/// Dials `target` until it answers or `io` stops. A retry starts with a pause.
void dial(asio::io_context& io, const endpoint& target, bool is_retry,
          connection_handler connected);

/// Runs `action` on `io` after `delay`, unless that stops first.
void after(asio::io_context& io, std::chrono::milliseconds delay, std::function<void()> action);

} // namespace partita::detail
