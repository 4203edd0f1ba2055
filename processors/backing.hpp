#pragma once

// A backing store has
//
//   std::optional<V> load(const K&)
//   void store(const K&, const V&) and void erase(const K&), unless it is only read
//
// The last two may take a `partita::timestamp` as well, which rises with each write of a key.

#include "partita/messages/map_options.hpp"
#include "partita/processors/routine.hpp"

namespace partita {
namespace detail {

/// A backing store with its types erased. Keys and values are serialized.
class backing {
public:
  virtual ~backing() = default;

  virtual std::optional<std::string> load(std::string_view key) = 0;
  /// With no value, it erases the key.
  virtual void write(std::string_view key, std::optional<std::string_view> value,
                     timestamp stamp) = 0;
};

class backing_type : public factory<backing> {
public:
  backing_type(std::vector<type_tag> parts, loader load, bool has_writer)
      : factory("backing store", std::move(parts), load), writes(has_writer) {}

  const bool writes;
};

template <class S>
concept loads = requires { typename member_signature<decltype(&S::load)>::result::value_type; };

template <class S, class... Args>
concept stores = requires(S& s, const Args&... args) { s.store(args...); };

template <class S, class... Args>
concept erases = requires(S& s, const Args&... args) { s.erase(args...); };

template <class S>
class backing_for final : public backing {
  static_assert(loads<S>, "partita: a backing store has `std::optional<V> load(const K&)`");
  using signature = member_signature<decltype(&S::load)>;

public:
  using key_type = owned_t<std::tuple_element_t<0, typename signature::parameters>>;
  using mapped_type = signature::result::value_type;

  explicit backing_for(S own) : own_(std::move(own)) {}

  static const backing_type& type() { return registered<backing_for>::get(); }

  static std::unique_ptr<backing_type> describe() {
    return std::make_unique<backing_type>(parts_of<S, key_type, mapped_type>(),
                                          load_adapter<backing, backing_for, S>, is_writer);
  }

  std::optional<std::string> load(std::string_view key) override {
    const auto found = own_.load(from_bytes<key_type>(key));
    if (!found)
      return std::nullopt;
    checked_size("value", *found, limits::value_bytes);
    return detail::to_bytes(*found);
  }

  void write(std::string_view key, std::optional<std::string_view> value,
             timestamp stamp) override {
    if constexpr (is_writer) {
      if (value)
        store(from_bytes<key_type>(key), from_bytes<mapped_type>(*value), stamp);
      else
        erase(from_bytes<key_type>(key), stamp);
    }
  }

private:
  static constexpr bool writes = requires { &S::store; } || requires { &S::erase; };

  static constexpr bool is_writer =
      (stores<S, key_type, mapped_type> || stores<S, key_type, mapped_type, timestamp>) &&
      (erases<S, key_type> || erases<S, key_type, timestamp>);
  static_assert(is_writer || !writes,
                "partita: a backing store that is written has both `store(const K&, const V&)` and "
                "`erase(const K&)`, each of which may take a partita::timestamp as well");

  void store(const key_type& key, const mapped_type& value, timestamp stamp) {
    if constexpr (stores<S, key_type, mapped_type, timestamp>)
      own_.store(key, value, stamp);
    else
      own_.store(key, value);
  }

  void erase(const key_type& key, timestamp stamp) {
    if constexpr (erases<S, key_type, timestamp>)
      own_.erase(key, stamp);
    else
      own_.erase(key);
  }

  S own_;
};

} // namespace detail

/// For a map's `store` option. Each member makes its own copies of `store` from what that
/// serializes, and no two threads use one at a time.
template <class S>
backing_store backed_by(const S& store) {
  detail::checked_size("backing store", store, limits::backing_bytes);
  return {detail::backing_for<S>::type().id(), detail::to_bytes(store)};
}

} // namespace partita
