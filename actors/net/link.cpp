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

void write_greeting(buffer& out, const wire::message& first) {
  out.append(wire::preamble);
  wire::write_frame(out, first);
}

} // namespace

link::link(asio::ip::tcp::socket socket, owner& parent, std::unique_ptr<tls_session> tls)
    : socket_(std::move(socket)),
      descriptor_(socket_.native_handle()),
      owner_(parent),
      tls_(std::move(tls)) {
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
  try {
    const auto received = input_.view().substr(0, count);
    if (!is_trusted_)
      check_stranger(received);
    const auto frames = tls_ ? open(received) : received;
    has_spoken_ |= !frames.empty();
    const wake_later waiters;
    reader_.feed(frames, [this](std::span<const std::string_view> payloads) {
      if (is_open_.load(std::memory_order_relaxed))
        owner_.on_frames(*this, payloads);
    });
  } catch (...) {
    has_spoken_ = true;
    const std::string fault = current_error(errc::serialization_failed).what();
    if (reader_.is_from_partita() && !is_trusted_ && is_open_)
      greet(wire::rejection{fault});
    close(fault);
  }
  if (is_open_)
    read();
}

void link::check_stranger(std::string_view received) {
  const char first = received.front();
  if (untrusted_bytes_ == 0 &&
      (tls_ ? first == wire::preamble.front() : tls_session::may_start_with(first))) {
    const error mismatch{errc::join_failed, "one of the two nodes has a secret or a certificate, "
                                            "and the other has neither"};
    buffer in_the_clear;
    write_greeting(in_the_clear, wire::rejection{mismatch.what()});
    write_some(in_the_clear.view());
    throw error{mismatch};
  }
  untrusted_bytes_ += received.size();
  if (untrusted_bytes_ > limits::stranger_bytes)
    throw error{errc::too_large, "it has sent too much before it said who it is"};
}

std::string_view link::open(std::string_view received) {
  buffer reply;
  opened_.truncate(0);
  try {
    tls_->open(received, opened_, reply);
  } catch (...) {
    write_some(reply.view());
    throw;
  }
  if (!reply.empty())
    write_some(reply.view());
  return opened_.view();
}

void link::greet(const wire::message& what) const {
  buffer bytes;
  write_greeting(bytes, what);
  seal(bytes);
  write_some(bytes.view());
}

void link::seal(buffer& bytes) const noexcept {
  try {
    if (tls_)
      tls_->seal(bytes);
  } catch (...) {
    bytes.truncate(0);
    ::shutdown(descriptor_, SHUT_RDWR); // the read fails next, and closes the link
  }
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
  auto moved = std::make_shared<link>(asio::ip::tcp::socket{io, protocol, socket_.release()},
                                      parent, std::move(tls_));
  moved->reader_.feed(wire::preamble, {});
  return moved;
}

} // namespace partita::detail
