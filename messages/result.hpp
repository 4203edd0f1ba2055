#pragma once

#include "partita/messages/error.hpp"

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

namespace partita {

/// A value, or the error that took its place.
template <class T>
class result {
public:
  result() = default;
  explicit(false) result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  explicit(false) result(partita::error failure)
      : state_(std::in_place_index<1>, std::move(failure)) {}

  bool has_value() const noexcept { return state_.index() == 0; }

  /// Throws the error if there is no value.
  const T& value() const& { return checked(*this); }
  T& value() & { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  /// Throws `std::bad_variant_access` if there is a value.
  const partita::error& error() const { return std::get<1>(state_); }

private:
  static auto& checked(auto& self) {
    if (!self.has_value())
      throw partita::error{self.error()};
    return std::get<0>(self.state_);
  }

  std::variant<T, partita::error> state_;
};

/// Success, or an error.
template <>
class result<void> {
public:
  result() = default;
  explicit(false) result(partita::error failure) : failure_(std::move(failure)) {}

  bool has_value() const noexcept { return !failure_; }

  /// Throws the error, if there is one.
  void value() const {
    if (failure_)
      throw partita::error{*failure_};
  }

  /// Throws `std::bad_optional_access` if there is no error.
  const partita::error& error() const {
    return failure_.value(); // NOLINT(bugprone-unchecked-optional-access)
  }

private:
  std::optional<partita::error> failure_;
};

} // namespace partita
