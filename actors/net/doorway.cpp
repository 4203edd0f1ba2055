#include "partita/actors/net/doorway.hpp"

#include "partita/messages/error.hpp"

#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

namespace partita::detail {
namespace {

constexpr std::chrono::milliseconds retry_period{20};
constexpr std::chrono::milliseconds connect_timeout{2000};

} // namespace

asio::ip::tcp::acceptor listen_at(asio::io_context& io, const endpoint& address) {
  try {
    asio::ip::tcp::acceptor acceptor{io, address};
    fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    return acceptor;
  } catch (const boost::system::system_error& failure) {
    throw error{errc::join_failed,
                "cannot listen on " + to_string(address) + ": " + failure.code().message()};
  }
}

void accept_all(asio::io_context& io, asio::ip::tcp::acceptor& acceptor,
                connection_handler accepted) {
  acceptor.async_accept([&io, &acceptor,
                         accepted = std::move(accepted)](const boost::system::error_code& failure,
                                                         asio::ip::tcp::socket socket) {
    if (!failure) {
      accepted(std::move(socket));
      accept_all(io, acceptor, accepted);
    } else if (acceptor.is_open()) { // out of descriptors, most likely
      after(io, retry_period, [&io, &acceptor, accepted] { accept_all(io, acceptor, accepted); });
    }
  });
}

void dial(asio::io_context& io, const endpoint& target, bool is_retry,
          connection_handler connected) {
  if (is_retry)
    return after(io, retry_period,
                 [&io, target, connected] { dial(io, target, false, connected); });
  const auto socket = std::make_shared<asio::ip::tcp::socket>(io);
  after(io, connect_timeout, [waiting = std::weak_ptr{socket}] {
    if (const auto late = waiting.lock())
      late->close();
  });
  socket->async_connect(target, [&io, target, socket, connected = std::move(connected)](
                                    boost::system::error_code failure) {
    // TCP connects a socket to itself if the kernel happens to pick the very port that is dialled.
    if (!failure && socket->local_endpoint(failure) != target && !failure)
      connected(std::move(*socket));
    else
      dial(io, target, true, connected);
  });
}

void after(asio::io_context& io, std::chrono::milliseconds delay, std::function<void()> action) {
  const auto timer = std::make_shared<asio::steady_timer>(io, delay);
  timer->async_wait(
      [timer, action = std::move(action)](const auto& /*never cancelled*/) { action(); });
}

} // namespace partita::detail
