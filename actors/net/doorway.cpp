#include "partita/actors/net/doorway.hpp"

#include "partita/messages/error.hpp"

#include <boost/asio/steady_timer.hpp>
#include <fcntl.h>

namespace partita::detail {
namespace {

constexpr std::chrono::milliseconds retry_period{10};
/// Well within the time for which a seed listens before it founds a cluster.
constexpr std::chrono::milliseconds longest_pause{100};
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

void dialler::want(std::set<std::string> addresses) {
  wanted_ = std::move(addresses);
  for (const auto& address : wanted_)
    if (busy_.try_emplace(address).second)
      dial(address, retry_period);
}

bool dialler::on_closed(const std::string& address, bool is_refusal) {
  const bool was_refused = std::exchange(busy_[address], is_refusal);
  after(io_, is_refusal ? 2 * longest_pause : retry_period,
        [this, address] { dial(address, retry_period); });
  return !was_refused;
}

void dialler::dial(const std::string& address, std::chrono::milliseconds pause) {
  const auto target = endpoint_of(address);
  if (!wanted_.contains(address) || !target ||
      !(may_be_remote_ || target->address().is_loopback())) {
    busy_.erase(address);
    return;
  }
  const auto socket = std::make_shared<asio::ip::tcp::socket>(io_);
  const auto timer = std::make_shared<asio::steady_timer>(io_, connect_timeout);
  timer->async_wait([socket](const boost::system::error_code& cancelled) {
    if (!cancelled)
      socket->close();
  });
  socket->async_connect(*target, [=, this](boost::system::error_code failure) {
    timer->cancel();
    // TCP connects a socket to itself if the kernel happens to pick the very port that is dialled.
    if (!failure && socket->local_endpoint(failure) != *target && !failure)
      connected_(address, std::move(*socket));
    else
      after(io_, pause, [=, this] { dial(address, std::min(2 * pause, longest_pause)); });
  });
}

void after(asio::io_context& io, std::chrono::milliseconds delay, std::function<void()> action) {
  const auto timer = std::make_shared<asio::steady_timer>(io, delay);
  timer->async_wait(
      [timer, action = std::move(action)](const auto& /*never cancelled*/) { action(); });
}

} // namespace partita::detail
