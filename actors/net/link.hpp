#pragma once

#include "partita/actors/net/address.hpp"
#include "partita/actors/net/tls.hpp"
#include "partita/messages/wire/frame.hpp"

#include <atomic>

namespace partita::detail {

/// One TCP connection that carries frames. The thread of its `io_context` reads it, and an outlet
/// writes to it.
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

  /// `tls` is null for a link in the clear.
  link(asio::ip::tcp::socket socket, owner& parent, std::unique_ptr<tls_session> tls);

  const std::string& remote() const noexcept { return remote_; }

  /// The connection ends once the other machine has not answered for so long. TCP would otherwise
  /// wait ever longer between its attempts, and be slow to notice that a split has healed.
  void start(std::chrono::milliseconds patience);

  /// Whether the other side has sent anything but a handshake that went well.
  bool has_spoken() const noexcept { return has_spoken_; }

  /// Allows frames of full size, now that the other side has said who it is.
  void trust();

  /// Writes the preamble and a small first frame, for which a new connection has room.
  void greet(const wire::message& what) const;

  /// Replaces `bytes` by what is to be written. Any thread may call, in the order of the writes.
  void seal(buffer& bytes) const noexcept;

  /// Writes as much as the socket takes, and gives the number of bytes. Any thread may call.
  std::optional<std::size_t> write_some(std::string_view bytes) const noexcept;

  /// Runs `action` on the reading thread once the socket takes more. Any thread may call.
  void when_writable(std::function<void()> action);

  /// Tells the owner, once. Only for the reading thread.
  void close(const std::string& fault);
  /// The same from any thread.
  void close_soon(std::string fault);

  /// Ends the connection without telling the owner.
  void shut_down() noexcept;

  /// Ends the link, and gives its connection, of which nothing but the greeting has been read, to a
  /// link on `io`.
  std::shared_ptr<link> move_to(asio::io_context& io, owner& parent);

private:
  void read();
  void on_read(const boost::system::error_code& failure, std::size_t count);
  void check_stranger(std::string_view received);
  /// Gives the bytes of the frames.
  std::string_view open(std::string_view received);

  asio::ip::tcp::socket socket_;
  const int descriptor_;
  owner& owner_;
  std::string remote_;
  std::atomic<bool> is_open_{true};

  std::unique_ptr<tls_session> tls_;
  wire::frame_reader reader_;
  buffer input_;
  buffer opened_;
  std::size_t untrusted_bytes_ = 0;
  bool has_spoken_ = false;
  bool is_trusted_ = false;
};

} // namespace partita::detail
