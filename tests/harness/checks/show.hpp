#pragma once

// Users' objects as text, for verdicts and traces.

#include "partita/messages/archive/oarchive.hpp"
#include "partita/messages/error.hpp"
#include "partita/processors/registry/type_name.hpp"

#include <fmt/format.h>

#include <ranges>

namespace partita::detail {

template <class T>
std::string show(const T& x);

/// Boost's saving archive concept, which lists what it is given.
class text_archive : public archive_base<true> {
public:
  template <class T>
  text_archive& operator<<(const T& x) {
    constexpr std::size_t longest = 200;
    if (text.size() < longest)
      text += (text.empty() ? "" : ", ") + detail::show(x);
    else if (!text.ends_with(", ..."))
      text += ", ...";
    return *this;
  }

  template <class T>
  text_archive& operator&(const T& x) {
    return *this << x;
  }

  void save_binary(const void* bytes, std::size_t count) {
    *this << std::string_view{static_cast<const char*>(bytes), count};
  }

  std::string text;
};

/// A class is shown by the fields that it serializes, unless fmt can format it.
template <class T>
std::string show(const T& x) {
  text_archive parts;
  if constexpr (std::is_convertible_v<T, std::string_view> && !std::is_array_v<T>) {
    return excerpt(x);
  } else if constexpr (std::is_enum_v<T> && !fmt::has_formatter<T, fmt::format_context>::value) {
    return fmt::to_string(+fmt::underlying(x));
  } else if constexpr (is_a<T, std::optional>) {
    return x ? detail::show(*x) : "nothing";
  } else if constexpr (is_a<T, std::variant>) {
    return std::visit([](const auto& held) { return detail::show(held); }, x);
  } else if constexpr (is_a<T, boost::serialization::nvp>) {
    return detail::show(x.const_value());
  } else if constexpr (is_a<T, std::chrono::duration>) {
    return detail::show(x.count());
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    return detail::show(x.time_since_epoch());
  } else if constexpr (tuple_like<T>) {
    std::apply([&](const auto&... fields) { static_cast<void>((parts << ... << fields)); }, x);
    return "(" + parts.text + ")";
  } else if constexpr (std::ranges::range<const T>) {
    for (const auto& element : x)
      parts << element;
    return "[" + parts.text + "]";
  } else if constexpr (std::is_arithmetic_v<T> ||
                       fmt::has_formatter<T, fmt::format_context>::value) {
    return fmt::format("{}", x);
  } else {
    if constexpr (has_serialize_member<T> || free_probe::found<T, text_archive>)
      serialize_fields(parts, const_cast<T&>(x), class_version<T>());
    static const auto name = display_name(type_tag::of<T>());
    return name + "{" + parts.text + "}";
  }
}

} // namespace partita::detail
