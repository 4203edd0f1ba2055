#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace partita::detail {

/// Bytes to append to. A short message needs no allocation, and appending a field inlines to a
/// comparison and a store, which `std::string` does not.
class buffer {
public:
  buffer() noexcept {} // NOLINT(*-equals-default): a default would zero `small_` in `buffer{}`
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() = default;

  void append(const void* bytes, std::size_t count) {
    copy(extend(count), static_cast<const char*>(bytes), count);
  }
  void append(std::string_view bytes) { append(bytes.data(), bytes.size()); }

  /// Adds `count` bytes for the caller to fill.
  char* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(size_ + count);
    size_ += count;
    return data_ + (size_ - count);
  }

  /// Drops all but the first `size` bytes.
  void truncate(std::size_t size) noexcept { size_ = size; }

  /// Empties the buffer, and frees what it has allocated if that is more than `keep` bytes.
  void reset(std::size_t keep) noexcept {
    size_ = 0;
    if (capacity_ > keep) [[unlikely]] {
      large_.reset();
      data_ = small_.data();
      capacity_ = small_.size();
    }
  }

  void swap(buffer& other) noexcept;

  char* data() noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::string_view view() const noexcept { return {data_, size_}; }

private:
  /// Most fields are so short that a call of `memcpy` would take longer than two moves that
  /// overlap.
  static void copy(char* to, const char* from, std::size_t count) noexcept {
    if (__builtin_constant_p(count) != 0 ? count != 0 : count > 16) {
      std::memcpy(to, from, count);
    } else if (count >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + count - 8, from + count - 8, 8);
    } else if (count >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + count - 4, from + count - 4, 4);
    } else if (count != 0) {
      to[0] = from[0];
      to[count / 2] = from[count / 2];
      to[count - 1] = from[count - 1];
    }
  }

  void grow(std::size_t needed);

  std::array<char, 96> small_;
  std::unique_ptr<char[]> large_; // NOLINT(*-c-arrays): a vector would zero it
  char* data_ = small_.data();
  std::size_t size_ = 0;
  std::size_t capacity_ = small_.size();
};

/// Sorts the pieces of `bytes` that begin at `start` and end at each of `ends` in turn.
void sort_pieces(buffer& bytes, std::size_t start, std::span<const std::size_t> ends);

/// Stands in for a buffer where only the size matters.
class byte_counter {
public:
  void append(const void* /*bytes*/, std::size_t count) noexcept { size_ += count; }
  std::size_t size() const noexcept { return size_; }

private:
  std::size_t size_ = 0;
};

} // namespace partita::detail
