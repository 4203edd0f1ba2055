#pragma once

// Entry processors with their own types erased, so that the code that runs them is
// compiled once for each kind of map.

#include "partita/processors/builtins.hpp"
#include "partita/processors/registry/registry.hpp"
#include "partita/processors/traits.hpp"

namespace partita::detail {

/// Holds a result as a live object.
template <class R>
using result_holder = std::optional<std::conditional_t<std::is_void_v<R>, std::monostate, R>>;

/// Where a result goes: into `live`, which is a `result_holder`, or else onto `bytes`.
struct result_slot {
  void* live = nullptr;
  buffer* bytes = nullptr;
};

/// What all maps' routines have in common.
class any_routine {
public:
  virtual ~any_routine() = default;

  /// Whether nothing will use it after one run, so that a value which it carries need not be
  /// copied into the entry.
  bool is_for_one_run = false;
};

/// What runs on entries.
enum class routine_kind : std::uint8_t { processor, query };

class processor_type : public factory<any_routine> {
public:
  processor_type(std::vector<type_tag> parts, loader load, type_tag map, replication_style how,
                 bool returns, routine_kind what = routine_kind::processor);

  const type_tag entry_type;
  const replication_style style;
  /// Whether it gives something for each entry.
  const bool has_result;
  const routine_kind kind;
  /// Its record in this process, which the actors keep: of running quickly, and of the entries that
  /// it gets through before other calls have waited too long.
  mutable std::atomic<std::int32_t> credit{0};
  mutable std::atomic<std::uint32_t> slice_entries{64};
};

template <class K, class V>
class routine : public any_routine {
public:
  virtual void run(entry<K, V>& e, result_slot result) const = 0;
  virtual void run_on_backup(entry<K, V>& e) const = 0;
  virtual void save(oarchive& out) const = 0;
};

/// Throws the exception being handled, as one from serializing the `what`.
[[noreturn]] void blame_serializing(std::string_view what);

/// Runs `action`, which serializes the `what`, and names that if it throws.
decltype(auto) serializing(std::string_view what, const auto& action) {
  try {
    return action();
  } catch (...) {
    blame_serializing(what);
  }
}

/// The bytes that the `what` would take. Throws if it cannot be serialized within `limit`.
template <class T>
std::size_t checked_size(std::string_view what, const T& x, std::size_t limit) {
  const auto size = serializing(what, [&] { return detail::serialized_size(x); });
  check_size(what, size, limit);
  return size;
}

template <class K, class V, class P>
class routine_for : public routine<K, V> {
public:
  using result = result_of<P, K, V>;

  explicit routine_for(P processor) : processor_(std::move(processor)) {}

  static const processor_type& type() { return registered<routine_for>::get(); }

  static std::unique_ptr<processor_type> describe() {
    return std::make_unique<processor_type>(
        parts_of<P, K, V>(), load_adapter<any_routine, routine_for, P>, type_tag::of<entry<K, V>>(),
        style_of<P>, !std::is_void_v<result>);
  }

  const P& function() const noexcept { return processor_; }

  void save(oarchive& out) const override { out << processor_; }

  void run(entry<K, V>& e, result_slot slot) const override {
    if constexpr (std::is_same_v<P, builtin::get>) {
      if (slot.live == nullptr)
        return write_value(e, *slot.bytes);
    }
    if constexpr (callable_on_entry<P, K, V>) {
      if constexpr (std::is_void_v<result>)
        call(e);
      else
        deliver(call(e), slot);
    }
  }

  void run_on_backup(entry<K, V>& e) const override {
    if constexpr (carries_value)
      static_cast<void>(call(e));
    else if constexpr (callable_on_entry<P, K, V>)
      run_as_backup(processor_, e);
  }

private:
  static constexpr bool carries_value =
      is_a<P, bound> && std::is_base_of_v<builtin::given_value, core_of<P>>;

  decltype(auto) call(entry_for<P, K, V>& e) const {
    if constexpr (carries_value) {
      const auto give = [&](auto&... own) { return processor_.function(e, std::move(own)...); };
      if (this->is_for_one_run)
        return std::apply(give, processor_.arguments);
    }
    return call_shared(processor_, e);
  }

  /// The result of `get`, with no copy of the value.
  static void write_value(const entry<K, V>& e, buffer& bytes) {
    const auto start = bytes.size();
    oarchive{bytes} << e.exists();
    if (e.exists())
      serializing("result", [&] { oarchive{bytes} << e.value(); });
    check_size("result", bytes.size() - start, limits::value_bytes + 1);
  }

  template <class R>
  static void deliver(R&& value, result_slot slot) {
    // One byte more for an optional, so that `get` can give any value.
    checked_size("result", value, limits::value_bytes + (is_a<result, std::optional> ? 1 : 0));
    if (slot.live != nullptr)
      static_cast<result_holder<result>*>(slot.live)->emplace(std::forward<R>(value));
    else
      serializing("result", [&] { oarchive{*slot.bytes} << value; });
  }

  mutable P processor_;
};

} // namespace partita::detail
