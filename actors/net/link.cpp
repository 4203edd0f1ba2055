#include "partita/actors/net/link.hpp"

#include "partita/actors/futures/completion.hpp"

#include <boost/asio/post.hpp>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace partita::detail {
namespace {

constexpr std::size_t stranger_read_bytes = 512;
constexpr std::size_t member_read_bytes = 256 * limits::kib;

} // namespace

link::link(asio::ip::tcp::socket socket, owner& parent)
    : socket_(std::move(socket)), descriptor_(socket_.native_handle()), owner_(parent) {
  boost::system::error_code already_closed; // the first read finds that out
  remote_ = to_string(socket_.remote_endpoint(already_closed));
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay{true}, already_closed);
  std::ignore = socket_.set_option(asio::socket_base::keep_alive{true}, already_closed);
  // A child process that held the socket would hide this member's death.
  fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
}

void link::start(std::chrono::milliseconds patience) {
  const auto set = [this](int option, std::int64_t value, std::int64_t most) {
    const auto bounded = static_cast<int>(std::min(value, most));
    setsockopt(descriptor_, IPPROTO_TCP, option, &bounded, sizeof bounded);
  };
  constexpr int most_seconds = 32'767;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(patience).count();
  set(TCP_USER_TIMEOUT, patience.count(), std::numeric_limits<int>::max());
  set(TCP_KEEPIDLE, seconds, most_seconds);
  set(TCP_KEEPINTVL, 1, 1);
  read();
}

void link::trust() {
  reader_.trust();
  is_trusted_ = true;
}

void link::read() {
  const auto size = is_trusted_ ? member_read_bytes : stranger_read_bytes;
  input_.truncate(0);
  socket_.async_read_some(asio::buffer(input_.extend(size), size),
                          [self = shared_from_this()](const auto& failure, std::size_t count) {
                            self->on_read(failure, count);
                          });
}

void link::on_read(const boost::system::error_code& failure, std::size_t count) {
  if (failure) {
    if (reader_.is_midway() && !is_trusted_)
      return close("it ended in the middle of a frame");
    const bool is_over = failure == asio::error::eof || failure == asio::error::connection_reset;
    return close(is_over ? "" : failure.message());
  }
  has_spoken_ = true;
  try {
    const wake_later waiters;
    reader_.feed(input_.view().substr(0, count),
                 [this](std::span<const std::string_view> payloads) {
                   if (is_open_.load(std::memory_order_relaxed))
                     owner_.on_frames(*this, payloads);
                 });
  } catch (...) {
    const std::string fault = current_error(errc::serialization_failed).what();
    if (reader_.is_from_partita() && !is_trusted_)
      greet(wire::rejection{fault});
    close(fault);
  }
  if (is_open_)
    read();
}

void link::greet(const wire::message& what) const {
  buffer bytes;
  bytes.append(wire::preamble);
  wire::write_frame(bytes, what);
  write_some(bytes.view());
}

std::optional<std::size_t> link::write_some(std::string_view bytes) const noexcept {
  const auto count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0 || errno == EAGAIN || errno == EINTR)
    return std::max<ssize_t>(count, 0);
  ::shutdown(descriptor_, SHUT_RDWR); // the read fails next, and closes the link
  return std::nullopt;
}

void link::when_writable(std::function<void()> action) {
  if (!is_open_)
    return;
  asio::post(socket_.get_executor(), [self = shared_from_this(), action = std::move(action)] {
    self->socket_.async_wait(asio::socket_base::wait_write, [self, action](const auto& failure) {
      if (!failure)
        action();
    });
  });
}

void link::close_soon(std::string fault) {
  asio::post(socket_.get_executor(),
             [self = shared_from_this(), fault = std::move(fault)] { self->close(fault); });
}

void link::close(const std::string& fault) {
  if (!is_open_)
    return;
  const auto self = shared_from_this();
  shut_down();
  owner_.on_closed(*this, fault);
}

void link::shut_down() noexcept {
  // The descriptor stays open while the link exists, as other threads may be writing to it.
  is_open_ = false;
  ::shutdown(descriptor_, SHUT_RDWR);
}

std::shared_ptr<link> link::move_to(asio::io_context& io, owner& parent) {
  const auto protocol = socket_.local_endpoint().protocol();
  is_open_ = false;
  auto moved =
      std::make_shared<link>(asio::ip::tcp::socket{io, protocol, socket_.release()}, parent);
  moved->reader_.feed(wire::preamble, {});
  return moved;
}

} // namespace partita::detail
