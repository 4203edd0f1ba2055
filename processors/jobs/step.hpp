#pragma once

// The three steps of a vertex, with their types erased.

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/streams/state.hpp"

namespace partita::detail {

/// `close` follows an `init` that returned, once.
template <class Context>
class step {
public:
  virtual ~step() = default;
  virtual void init(Context& context) = 0;
  virtual void close() = 0;
};

/// A function that gives false has more to do, and is called again.
class processor_step : public step<processor_context> {
public:
  /// Whether it needs a thread of its own.
  virtual bool is_blocking() const noexcept = 0;

  /// The way into its `process`, for one edge. What that throws is blamed on `vertex`.
  virtual std::unique_ptr<any_outbox> open_input(std::size_t input, turn_state& turn,
                                                 std::uint32_t vertex) = 0;
  /// Gives it the ways out, one for each edge.
  virtual void connect(std::span<any_outbox* const> targets, turn_state& turn) = 0;
  virtual std::uint64_t emitted() const noexcept = 0;

  virtual bool complete_edge(std::size_t input) = 0;
  virtual bool complete() = 0;

  // Only in a stream

  virtual bool flush() = 0;
  virtual bool on_watermark(timestamp time) = 0;
  virtual bool snapshot(state_writer& out) = 0;
  virtual bool commit(std::uint64_t snapshot) = 0;

  /// Whether it takes state back that has a key, or that `is_shared`.
  virtual bool restores(bool is_shared) const noexcept = 0;
  /// Reads one piece.
  virtual void restore(iarchive& in, bool is_shared) = 0;
};

class supplier_step : public step<supplier_context> {
public:
  virtual std::vector<std::unique_ptr<processor_step>> get(std::size_t count) = 0;
};

class meta_step : public step<meta_context> {
public:
  virtual std::optional<std::size_t> preferred_local_parallelism() = 0;
  /// A supplier for each member, or none for a member that is to have no processors.
  virtual std::vector<std::optional<wire::parcel>> get(std::span<const member> members) = 0;
};

/// Holds a user's object, and calls its `init` and `close` if it has them.
template <class Step, class Context, class T>
class step_adapter : public Step {
public:
  explicit step_adapter(T object) : object_(std::move(object)) {}

  void init(Context& context) final {
    if constexpr (requires { object_.init(context); })
      object_.init(context);
    else
      static_assert(
          !requires { &T::init; }, "partita: `init` takes a `const meta_context&` in a "
                                   "meta-supplier, a `const supplier_context&` in a supplier and "
                                   "a `const processor_context&` in a processor");
  }

  void close() final {
    if constexpr (requires { object_.close(); })
      object_.close();
  }

protected:
  T object_;
};

template <class Adapter, class T>
wire::parcel pack(const T& object) {
  const registration& type = registered<Adapter>::get();
  checked_size(type.label(), object, limits::value_bytes);
  return {type.id(), type.label(), detail::to_bytes(object)};
}

/// Makes the step that `packed` describes. Throws `unknown_type` with its name.
template <class Step>
std::unique_ptr<Step> unpack(const catalog& types, const wire::parcel& packed) {
  if (types.find(packed.type) == nullptr)
    throw error{errc::unknown_type, "the member's program lacks the " + packed.label +
                                        "; register it there with PARTITA_REGISTER, or compile "
                                        "the function that builds the job into it"};
  iarchive in{packed.bytes};
  auto made = types.at<Step>(packed.type).load(in);
  in.expect_end();
  return made;
}

} // namespace partita::detail
