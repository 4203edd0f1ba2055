#include "partita/actors/net/link.hpp"

#include "partita/actors/futures/completion.hpp"

#include <boost/asio/post.hpp>
#include <fcntl.h>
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
    if (reader_.is_midway())
      return close("it ended in the middle of a frame");
    return close(failure == asio::error::eof ? "" : failure.message());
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
    if (reader_.is_from_partita() && !is_trusted_) {
      send(wire::rejection{fault});
      flush();
    }
    close(fault);
  }
  if (is_open_)
    read();
}

void link::send(const wire::message& what) {
  const std::scoped_lock lock{mutex_};
  if (!is_open_.load(std::memory_order_relaxed))
    return;
  const auto before = queued_.size();
  if (!std::exchange(has_greeted_, true))
    queued_.append(wire::preamble);
  wire::write_frame(queued_, what);
  const auto backlog = backlog_.load(std::memory_order_relaxed) + queued_.size() - before;
  backlog_.store(backlog, std::memory_order_release);
  if (backlog > limits::link_backlog_bytes &&
      backlog - (queued_.size() - before) <= limits::link_backlog_bytes)
    asio::post(socket_.get_executor(), [self = shared_from_this()] {
      self->close("it has stopped reading what it is sent");
    });
}

void link::flush() noexcept {
  if (backlog_.load(std::memory_order_acquire) == 0)
    return;
  {
    const std::scoped_lock lock{mutex_};
    if (queued_.empty())
      return;
    is_flush_wanted_ = is_writing_;
    if (std::exchange(is_writing_, true))
      return;
    writing_.swap(queued_);
  }
  write();
}

void link::write() noexcept {
  // A caller's thread writes what it found and one more batch. Then the reading thread takes over.
  for (int batches = 0; batches < 2; ++batches) {
    const auto rest = writing_.view().substr(written_);
    const auto count = ::send(descriptor_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
      ::shutdown(descriptor_, SHUT_RDWR); // the read fails next, and closes the link
      return;
    }
    written_ += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    if (written_ != writing_.size())
      break;
    writing_.reset(4 * limits::slice_bytes);
    const std::scoped_lock lock{mutex_};
    backlog_.store(queued_.size(), std::memory_order_release);
    written_ = 0;
    is_writing_ = std::exchange(is_flush_wanted_, false) && !queued_.empty();
    if (!is_writing_)
      return;
    writing_.swap(queued_);
  }
  write_when_possible();
}

void link::write_when_possible() {
  if (!is_open_)
    return;
  asio::post(socket_.get_executor(), [self = shared_from_this()] {
    self->socket_.async_wait(asio::socket_base::wait_write, [self](const auto& failure) {
      if (!failure)
        self->write();
    });
  });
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
  const std::scoped_lock lock{mutex_};
  is_open_ = false;
  queued_.reset(0);
  ::shutdown(descriptor_, SHUT_RDWR);
}

} // namespace partita::detail
