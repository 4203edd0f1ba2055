#pragma once

#include "partita/actors/net/address.hpp"

#include <functional>
#include <map>
#include <set>

namespace partita::detail {

using connection_handler = std::function<void(asio::ip::tcp::socket)>;

/// Throws `join_failed` if the address cannot be had.
asio::ip::tcp::acceptor listen_at(asio::io_context& io, const endpoint& address);

/// Accepts until `acceptor` is closed.
void accept_all(asio::io_context& io, asio::ip::tcp::acceptor& acceptor,
                connection_handler accepted);

/// Keeps one connection to each of some addresses. Only for the thread of its `io_context`.
class dialler {
public:
  using handler = std::function<void(const std::string& address, asio::ip::tcp::socket)>;

  /// Unless addresses `may_be_remote`, it dials only loopback.
  dialler(asio::io_context& io, bool may_be_remote, handler connected)
      : io_(io), may_be_remote_(may_be_remote), connected_(std::move(connected)) {}

  void want(std::set<std::string> addresses);

  /// Dials again if the address is still wanted. False if this refusal follows another.
  bool on_closed(const std::string& address, bool is_refusal);

private:
  void dial(const std::string& address, std::chrono::milliseconds pause);

  asio::io_context& io_;
  bool may_be_remote_;
  handler connected_;
  std::set<std::string> wanted_;
  /// Those that it is dialling or connected to, and whether each refused it the last time.
  std::map<std::string, bool> busy_;
};

/// Runs `action` on `io` after `delay`, unless that stops first.
void after(asio::io_context& io, std::chrono::milliseconds delay, std::function<void()> action);

} // namespace partita::detail
