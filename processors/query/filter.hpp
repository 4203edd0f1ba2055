#pragma once

// Predicates with their own types erased.

#include "partita/processors/query/indexes.hpp"
#include "partita/processors/routine.hpp"

namespace partita::detail {

template <class K, class V>
class filter {
public:
  virtual ~filter() = default;
  virtual bool passes(const K& key, const V& value) const = 0;
  /// Appends at least the rows that pass. False if no index gives `most` or fewer.
  virtual bool narrow(index_set<K, V>& indexes, std::size_t most, row_list& found) const = 0;

  /// Reads what `packed_filter` has. Null if there is none.
  static std::unique_ptr<filter> read(iarchive& in, const catalog& types) {
    const auto id = in.read<std::optional<type_id>>();
    return id ? types.at<filter>(*id).load(in) : nullptr;
  }
};

template <class K, class V, class F>
class filter_for final : public filter<K, V> {
public:
  static constexpr bool is_predicate =
      std::is_class_v<F> && std::is_invocable_r_v<bool, F&, const K&, const V&>;
  static_assert(
      is_predicate,
      "partita: a predicate is a function object or a lambda with the "
      "signature `bool(const K&, const V&)`; wrap one of the value alone in partita::where");

  explicit filter_for(F predicate) : predicate_(std::move(predicate)) {}

  static const registration& type() { return registered<filter_for>::get(); }

  static std::unique_ptr<registration> describe() {
    return std::make_unique<factory<filter<K, V>>>("predicate", parts_of<F, K, V>(),
                                                   load_adapter<filter<K, V>, filter_for, F>);
  }

  bool passes(const K& key, const V& value) const override {
    if constexpr (is_predicate)
      return call_shared(predicate_, key, value);
    else
      return false;
  }

  bool narrow(index_set<K, V>& indexes, std::size_t most, row_list& found) const override {
    if constexpr (requires { predicate_.narrow(indexes, most, found); })
      return predicate_.narrow(indexes, most, found);
    else
      return false;
  }

private:
  F predicate_;
};

/// The bytes of the `what`. Throws if it cannot be serialized or is too large.
std::string packed(std::string_view what, const auto& object) {
  checked_size(what, object, limits::value_bytes);
  return detail::to_bytes(object);
}

template <class F>
concept is_look_up = requires { requires F::looks_up; };

/// A predicate or none, as it ends the body of a scan.
struct packed_filter {
  const registration* type = nullptr;
  std::string bytes = to_bytes(std::optional<type_id>{});
  /// Whether all that it does is ask an index for given values.
  bool looks_up = false;

  template <class K, class V, class... F>
  static packed_filter of(const F&... predicate) {
    packed_filter made{.looks_up = (is_look_up<F> || ...)};
    ((made.type = &filter_for<K, V, F>::type(),
      made.bytes = to_bytes(std::optional{made.type->id()}) + packed("predicate", predicate)),
     ...);
    return made;
  }
};

} // namespace partita::detail
