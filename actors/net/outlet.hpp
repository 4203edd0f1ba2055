#pragma once

#include "partita/actors/net/link.hpp"

#include <mutex>

namespace partita::detail {

/// The way out to one node. Any thread may send and flush, and a flush writes to the socket at
/// once, so that a lone call waits for no other thread.
///
/// Outlets are used again for other links and never freed, so finding one takes no lock.
class outlet {
public:
  void attach(member_id peer, std::shared_ptr<link> line, const wire::message& first);
  /// Drops what has not been written.
  void detach();

  /// Queues a frame, unless the outlet no longer leads to `peer`.
  void send(member_id peer, const wire::message& what);
  void flush() noexcept;

  bool has_room() const noexcept {
    return backlog_.load(std::memory_order_relaxed) < limits::link_busy_bytes;
  }

  void set_types(std::vector<type_id> types);
  bool may_know(type_id type) const noexcept;

private:
  /// A link, and what is being written to it. Whoever has set `is_busy` owns the bytes.
  struct writer {
    std::shared_ptr<link> line;
    buffer bytes;
    std::size_t written = 0;
    bool is_sealed = false;
    bool is_busy = false;
    /// Somebody flushed during the write.
    bool is_wanted_again = false;
  };

  void write(const std::shared_ptr<writer>& out) noexcept;

  /// Queued or being written.
  std::atomic<std::size_t> backlog_{0};
  mutable std::mutex mutex_;
  member_id peer_{};
  buffer queued_;
  std::shared_ptr<writer> writer_;
  std::optional<std::vector<type_id>> types_;
};

/// The outlets of one plane. Only its reading thread opens and closes them.
class outlet_set {
public:
  /// Throws `overloaded` if all are in use.
  std::size_t open(member_id peer, std::shared_ptr<link> line, const wire::message& first);
  void close(std::size_t number);

  outlet& operator[](std::size_t number) const noexcept { return *outlets_[number]; }

  /// Null if there is no link.
  outlet* find(member_id peer) const noexcept {
    for (std::size_t number = 0, count = size_.load(); number < count; ++number)
      if (peers_[number].load(std::memory_order_relaxed) == peer)
        return outlets_[number].get();
    return nullptr;
  }

  void flush() const noexcept {
    for (std::size_t number = 0, count = size_.load(); number < count; ++number)
      outlets_[number]->flush();
  }

private:
  /// Two nodes may have dialled each other.
  static constexpr std::size_t capacity = 2 * limits::nodes;

  std::atomic<std::size_t> size_{0};
  /// Zero where the outlet is free.
  std::array<std::atomic<member_id>, capacity> peers_{};
  std::array<std::unique_ptr<outlet>, capacity> outlets_;
};

} // namespace partita::detail
