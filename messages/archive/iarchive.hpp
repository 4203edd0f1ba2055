#pragma once

#include "partita/messages/archive/oarchive.hpp"

#include <typeinfo>

namespace partita::detail {

/// Reads what `oarchive` wrote. It trusts no byte: each length is held against the bytes that
/// remain before anything is allocated, and bad input throws `serialization_failed`.
class iarchive : public archive_base<false> {
public:
  explicit iarchive(std::string_view bytes) : rest_(bytes) {}

  /// Boost passes its wrappers as constant temporaries.
  template <class T>
  iarchive& operator>>(T&& x) {
    load(const_cast<std::remove_cvref_t<T>&>(x));
    return *this;
  }

  template <class T>
  iarchive& operator&(T&& x) {
    return *this >> std::forward<T>(x);
  }

  template <class T>
  T read() {
    if constexpr (std::is_default_constructible_v<T>) {
      T x{};
      load(x);
      return x;
    } else if constexpr (is_a<T, std::tuple>) {
      return [this]<class... Ts>(std::type_identity<std::tuple<Ts...>>) {
        return T{this->read<Ts>()...};
      }(std::type_identity<T>{});
    } else {
      if constexpr (has_serialize_member<T> || free_probe::found<T, iarchive> || tuple_like<T> ||
                    std::is_empty_v<T>)
        static_assert(std::is_default_constructible_v<T>,
                      "partita: a type that is sent between members needs a default constructor");
      else
        static_cast<void>(without_serialize<T>{});
      refuse("it has no default constructor");
    }
  }

  void load_binary(void* bytes, std::size_t count) {
    if (count != 0)
      std::memcpy(bytes, take(count).data(), count);
  }

  bool at_end() const noexcept { return rest_.empty(); }
  std::string_view rest() const noexcept { return rest_; }

  /// Throws if bytes remain, which means that the writer had other types in mind.
  void expect_end() const {
    if (!at_end()) [[unlikely]]
      refuse("bytes are left over, so its type differs between the two programs");
  }

private:
  template <class T>
  void load(T& x) {
    if constexpr (plain_number<T> || bitwise<T>) {
      load_binary(&x, sizeof x);
    } else if constexpr (number_sequence<T>) {
      constexpr auto width = sizeof(typename T::value_type);
      x.resize(load_length(width));
      load_binary(x.data(), x.size() * width);
    } else if constexpr (is_a<T, std::vector>) {
      constexpr auto trusted = 4 * limits::kib / sizeof(typename T::value_type);
      auto n = load_length();
      x.clear();
      x.reserve(std::min(n, trusted));
      for (; n != 0; --n)
        x.push_back(read<typename T::value_type>());
    } else if constexpr (ordered_container<T> || unordered_container<T>) {
      x.clear();
      for (auto n = load_length(); n != 0; --n)
        x.insert(x.end(), read<typename readable<typename T::value_type>::type>());
    } else if constexpr (is_array<T>) {
      for (auto& element : x)
        load(element);
    } else if constexpr (tuple_like<T>) {
      std::apply([this](auto&... fields) { ((*this >> fields), ...); }, x);
    } else {
      load_object(x);
    }
  }

  void load(std::string& x) {
    const auto text = take(load_length());
    x.clear(); // an assignment would look for overlaps, and a resize would fill it first
    x.append(text);
  }

  void load(bool& x) {
    const auto byte = read<std::uint8_t>();
    if (byte > 1) [[unlikely]]
      refuse("a truth value is neither 0 nor 1");
    x = byte == 1;
  }

  template <class T>
  void load(std::optional<T>& x) {
    if (read<bool>())
      x.emplace(read<T>());
    else
      x.reset();
  }

  template <class... Ts>
  void load(std::variant<Ts...>& x) {
    const auto index = load_varint();
    if (index >= sizeof...(Ts))
      refuse("a variant holds an alternative that this program lacks");
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((I == index ? load(x.template emplace<I>()) : void()), ...);
    }(std::index_sequence_for<Ts...>{});
  }

  template <class Rep, class Period>
  void load(std::chrono::duration<Rep, Period>& x) {
    x = std::chrono::duration<Rep, Period>{read<Rep>()};
  }

  template <class Clock, class Duration>
  void load(std::chrono::time_point<Clock, Duration>& x) {
    x = std::chrono::time_point<Clock, Duration>{read<Duration>()};
  }

  template <class T>
  void load(boost::serialization::nvp<T>& x) {
    *this >> x.value();
  }

  void load(boost::serialization::collection_size_type& x) {
    x = boost::serialization::collection_size_type{load_length()};
  }
  static void load(boost::serialization::item_version_type& /*repeats the class version*/) {}

  void load(bytes_view& x) { x.bytes = take(load_length()); }

  template <class T>
  void load_object(T& x) {
    if (++depth_ > limits::nesting) [[unlikely]]
      refuse_nesting();
    const auto version = read<std::uint8_t>();
    if (version > class_version<T>()) [[unlikely]]
      refuse_version(typeid(T), version, class_version<T>());
    serialize_fields(*this, x, version);
    --depth_;
  }

  /// The number of elements that follow, each of which takes at least `width` bytes.
  std::size_t load_length(std::size_t width = 1) {
    const auto n = load_varint();
    if (n > rest_.size() / width) [[unlikely]]
      refuse("a length is greater than the bytes that follow");
    return n;
  }

  std::size_t load_varint() {
    std::size_t n = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<std::uint8_t>();
      n |= static_cast<std::size_t>(byte & 0x7fU) << shift;
      if (byte < 0x80)
        return n;
    }
    refuse("a length has no end");
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) [[unlikely]]
      refuse("the bytes end too soon");
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[noreturn]] static void refuse(std::string_view why);
  [[noreturn]] static void refuse_version(const std::type_info& type, unsigned found, unsigned own);

  std::string_view rest_;
  std::size_t depth_ = 0;
};

/// Reads a `T` that takes all of `bytes`.
template <class T>
T from_bytes(std::string_view bytes) {
  iarchive in{bytes};
  auto x = in.read<T>();
  in.expect_end();
  return x;
}

} // namespace partita::detail
