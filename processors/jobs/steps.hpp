#pragma once

// The three steps of a vertex with their types erased, and the adapters for users' types.

#include "partita/processors/jobs/context.hpp"
#include "partita/processors/jobs/outbox.hpp"

namespace partita::detail {

/// `close` follows an `init` that returned, once.
template <class Context>
class step {
public:
  virtual ~step() = default;
  virtual void init(Context& context) = 0;
  virtual void close() = 0;
};

class processor_step : public step<processor_context> {
public:
  /// One turn. True if it was the last.
  virtual bool complete(output& out) = 0;
  /// Whether it needs a thread of its own.
  virtual bool is_blocking() const noexcept = 0;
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

template <class Complete>
struct emitted_by {
  using type = void;
};
template <class Complete>
  requires(std::tuple_size_v<typename member_signature<Complete>::parameters> == 1)
struct emitted_by<Complete> {
  using type = typename std::remove_cvref_t<
      std::tuple_element_t<0, typename member_signature<Complete>::parameters>>::value_type;
};

template <class P>
concept job_processor = requires { &P::complete; };

/// The type of a processor's items; `void` if its `complete` takes no outbox.
template <class P>
struct processor_output {
  static_assert(job_processor<P>, "partita: a job's processor has one member "
                                  "`void complete(partita::outbox<T>&)`, with T spelled out");
  using type = void;
};
template <job_processor P>
struct processor_output<P> : emitted_by<decltype(&P::complete)> {};

template <class P>
class processor_adapter final : public step_adapter<processor_step, processor_context, P> {
public:
  using processor_adapter::step_adapter::step_adapter;

  bool complete(output& out) override {
    using item = typename processor_output<P>::type;
    if constexpr (std::is_void_v<item>) {
      return take_turn();
    } else {
      outbox<item> typed{out};
      return take_turn(typed);
    }
  }

  bool is_blocking() const noexcept override {
    return requires { requires P::blocking; };
  }

private:
  bool take_turn(auto&... out) {
    if constexpr (std::is_void_v<decltype(this->object_.complete(out...))>) {
      this->object_.complete(out...);
      return true;
    } else {
      return this->object_.complete(out...);
    }
  }
};

template <class S>
concept supplier = requires(S& s) { s.get(std::size_t{}).begin(); };

template <supplier S>
using processor_of = typename decltype(std::declval<S&>().get(std::size_t{}))::value_type;

template <class Adapter, class T>
wire::parcel pack(const T& object) {
  const registration& type = registered<Adapter>::get();
  checked_size(type.label(), object, limits::value_bytes);
  return {type.id(), type.label(), detail::to_bytes(object)};
}

template <class S>
class supplier_adapter final : public step_adapter<supplier_step, supplier_context, S> {
public:
  using supplier_adapter::step_adapter::step_adapter;
  using output = typename processor_output<processor_of<S>>::type;

  static std::unique_ptr<registration> describe() {
    return std::make_unique<factory<supplier_step>>(
        "supplier", parts_of<S>(), load_adapter<supplier_step, supplier_adapter, S>);
  }

  std::vector<std::unique_ptr<processor_step>> get(std::size_t count) override {
    std::vector<std::unique_ptr<processor_step>> steps;
    for (auto& made : this->object_.get(count))
      steps.push_back(std::make_unique<processor_adapter<processor_of<S>>>(std::move(made)));
    return steps;
  }
};

template <class M>
concept meta_supplier_type =
    requires(M& m, std::span<const member> members) { m.get(members)(members.front()); };

template <class T>
using as_optional = std::conditional_t<is_a<T, std::optional>, T, std::optional<T>>;

template <meta_supplier_type M>
using supplier_of = typename as_optional<std::decay_t<decltype(std::declval<M&>().get(
    std::span<const member>{})(std::declval<const member&>()))>>::value_type;

template <class M>
class meta_adapter final : public step_adapter<meta_step, meta_context, M> {
public:
  using meta_adapter::step_adapter::step_adapter;

  static std::unique_ptr<registration> describe() {
    return std::make_unique<factory<meta_step>>("meta-supplier", parts_of<M>(),
                                                load_adapter<meta_step, meta_adapter, M>);
  }

  std::optional<std::size_t> preferred_local_parallelism() override {
    if constexpr (requires { this->object_.preferred_local_parallelism(); })
      return this->object_.preferred_local_parallelism();
    else
      return std::nullopt;
  }

  std::vector<std::optional<wire::parcel>> get(std::span<const member> members) override {
    auto supplier_for = this->object_.get(members);
    std::vector<std::optional<wire::parcel>> parcels;
    for (const auto& who : members) {
      const std::optional<supplier_of<M>> chosen = supplier_for(who);
      parcels.push_back(chosen ? std::optional{wrap(*chosen)} : std::nullopt);
    }
    return parcels;
  }

private:
  static wire::parcel wrap(const wire::parcel& packed) { return packed; }

  template <class S>
  static wire::parcel wrap(const S& chosen) {
    static_assert(supplier<S>, "partita: a supplier has a member "
                               "`std::vector<Processor> get(std::size_t count)`");
    return pack<supplier_adapter<S>>(chosen);
  }
};

/// Makes the step that `packed` describes. Throws `unknown_type` with its name.
template <class Step>
std::unique_ptr<Step> unpack(const catalog& types, const wire::parcel& packed) {
  if (types.find(packed.type) == nullptr)
    throw error{errc::unknown_type, "the member's program lacks the " + packed.label +
                                        "; register it there with PARTITA_REGISTER"};
  iarchive in{packed.bytes};
  auto made = types.at<Step>(packed.type).load(in);
  in.expect_end();
  return made;
}

} // namespace partita::detail
