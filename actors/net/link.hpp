#pragma once

#include "partita/actors/net/address.hpp"
#include "partita/messages/wire/frame.hpp"

#include <atomic>
#include <mutex>

namespace partita::detail {

/// One TCP connection that carries frames.
///
/// The thread of its `io_context` reads. Any thread may send and flush, and a flush writes to the
/// socket at once, so that a lone call waits for no other thread.
class link : public std::enable_shared_from_this<link> {
public:
  /// Called on the reading thread.
  class owner {
  public:
    /// What it throws closes the link.
    virtual void on_frames(link& from, std::span<const std::string_view> payloads) = 0;
    /// `fault` is empty if the other side closed in good order.
    virtual void on_closed(link& which, const std::string& fault) = 0;

  protected:
    ~owner() = default;
  };

  link(asio::ip::tcp::socket socket, owner& parent);

  const std::string& remote() const noexcept { return remote_; }

  void start() { read(); }

  /// Whether the other side has sent anything.
  bool has_spoken() const noexcept { return has_spoken_; }

  /// Allows frames of full size, now that the other side is a member.
  void trust();

  /// Queues a frame, after the preamble if it is the first.
  void send(const wire::message& what);
  void flush() noexcept;

  bool has_room() const noexcept {
    return backlog_.load(std::memory_order_relaxed) < limits::link_busy_bytes && is_open_.load();
  }

  /// Tells the owner, once. Only for the reading thread.
  void close(const std::string& fault);

  /// Ends the connection without telling the owner.
  void shut_down() noexcept;

private:
  void read();
  void on_read(const boost::system::error_code& failure, std::size_t count);
  void write() noexcept;
  void write_when_possible();

  asio::ip::tcp::socket socket_;
  const int descriptor_;
  owner& owner_;
  std::string remote_;
  std::atomic<bool> is_open_{true};

  wire::frame_reader reader_;
  buffer input_;
  bool has_spoken_ = false;
  bool is_trusted_ = false;

  std::mutex mutex_;
  buffer queued_;
  bool has_greeted_ = false;
  /// Whoever set it owns `writing_` and `written_`.
  bool is_writing_ = false;
  /// Somebody flushed during the write.
  bool is_flush_wanted_ = false;
  buffer writing_;
  std::size_t written_ = 0;
  /// Queued or being written.
  std::atomic<std::size_t> backlog_{0};
};

} // namespace partita::detail
