#pragma once

#include "partita/messages/archive/buffer.hpp"
#include "partita/messages/archive/traits.hpp"
#include "partita/messages/limits.hpp"
#include "partita/messages/straight.hpp"

namespace partita::detail {

/// Bytes that an archive writes with their length, and reads without copying.
struct bytes_view {
  std::string_view bytes;
};

enum class form : bool {
  /// What `iarchive` reads.
  wire,
  /// Equal objects give equal bytes: class versions are zero and unordered containers are sorted.
  canonical,
};

/// Boost's saving archive concept, with no header, no tracking and no allocation.
///
/// Numbers are little-endian, lengths are LEB128, and each class starts with its version.
template <class Sink>
class basic_oarchive : public archive_base<true> {
public:
  explicit basic_oarchive(Sink& sink, form how = form::wire) : sink_(sink), form_(how) {}

  template <class T>
  basic_oarchive& operator<<(const T& x) {
    save(x);
    return *this;
  }

  template <class T>
  basic_oarchive& operator&(const T& x) {
    return *this << x;
  }

  void save_binary(const void* bytes, std::size_t count) { sink_.append(bytes, count); }

private:
  template <class T>
  void save(const T& x) {
    if constexpr (plain_number<T> || bitwise<T> || std::is_same_v<T, bool>) {
      save_binary(&x, sizeof x);
    } else if constexpr (number_sequence<T>) {
      save_length(x.size());
      save_binary(x.data(), x.size() * sizeof(typename T::value_type));
    } else if constexpr (ordered_container<T>) {
      save_length(x.size());
      save_each(x);
    } else if constexpr (unordered_container<T>) {
      save_length(x.size());
      save_unordered(x);
    } else if constexpr (is_array<T>) {
      save_each(x);
    } else if constexpr (tuple_like<T>) {
      std::apply([this](const auto&... fields) { (this->save(fields), ...); }, x);
    } else if constexpr (std::is_same_v<Sink, buffer>) {
      write_object(x);
    } else {
      save_object(x);
    }
  }

  template <class T>
  void save(const std::optional<T>& x) {
    save(x.has_value());
    if (x)
      save(*x);
  }

  template <class... Ts>
  void save(const std::variant<Ts...>& x) {
    save_length(x.index());
    std::visit([this](const auto& held) { this->save(held); }, x);
  }

  template <class Rep, class Period>
  void save(const std::chrono::duration<Rep, Period>& x) {
    save(x.count());
  }

  template <class Clock, class Duration>
  void save(const std::chrono::time_point<Clock, Duration>& x) {
    save(x.time_since_epoch());
  }

  template <class T>
  void save(const boost::serialization::nvp<T>& x) {
    save(x.const_value());
  }

  void save(const boost::serialization::collection_size_type& x) { save_length(x); }
  void save(const boost::serialization::item_version_type& /*repeats the class version*/) {}

  void save(const bytes_view& x) {
    save_length(x.bytes.size());
    save_binary(x.bytes.data(), x.bytes.size());
  }

  /// Each class is straight code by itself. If nested ones were part of that, the compiler's work
  /// would multiply with each level.
  template <class T>
  PARTITA_STRAIGHT [[gnu::noinline]] void write_object(const T& x) {
    save_object(x);
  }

  template <class T>
  void save_object(const T& x) {
    if (++depth_ > limits::nesting) [[unlikely]]
      refuse_nesting();
    save(form_ == form::wire ? class_version<T>() : std::uint8_t{0});
    // Boost's one `serialize` for both directions cannot take a constant.
    serialize_fields(*this, const_cast<T&>(x), class_version<T>());
    --depth_;
  }

  void save_each(const auto& range) {
    for (const auto& element : range)
      save(element);
  }

  void save_unordered(const auto& container) {
    if constexpr (std::is_same_v<Sink, buffer>) {
      if (form_ == form::canonical)
        return save_sorted(container);
    }
    save_each(container);
  }

  void save_sorted(const auto& container) {
    const auto start = sink_.size();
    std::vector<std::size_t> ends;
    ends.reserve(container.size());
    for (const auto& element : container) {
      save(element);
      ends.push_back(sink_.size());
    }
    sort_pieces(sink_, start, ends);
  }

  void save_length(std::size_t n) {
    for (; n >= 0x80; n >>= 7U)
      save(static_cast<std::uint8_t>(n | 0x80U));
    save(static_cast<std::uint8_t>(n));
  }

  Sink& sink_;
  form form_;
  std::size_t depth_ = 0;
};

using oarchive = basic_oarchive<buffer>;

/// The bytes that `x` would take, without writing any.
template <class T>
std::size_t serialized_size(const T& x) {
  byte_counter counter;
  basic_oarchive<byte_counter>{counter} << x;
  return counter.size();
}

template <class T>
std::string to_bytes(const T& x, form how = form::wire) {
  buffer out;
  oarchive{out, how} << x;
  return std::string{out.view()};
}

} // namespace partita::detail
