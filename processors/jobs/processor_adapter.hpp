#pragma once

// What the grid reads from the type of a job's processor, and how it calls one.

#include "partita/processors/jobs/step.hpp"

namespace partita {

/// The first parameter of `process` in a processor that declares its `inputs`.
template <std::size_t Number>
struct input {};

namespace detail {

template <class P>
concept declares_inputs = requires { typename P::inputs; };

template <class P>
concept job_processor =
    requires { &P::complete; } || requires { &P::process; } || declares_inputs<P>;

template <class P>
concept takes_snapshots = requires { &P::snapshot; };
template <class P>
concept restores_keys = takes_snapshots<P> && requires { &P::restore; };
template <class P>
concept restores_shared = takes_snapshots<P> && requires { &P::restore_shared; };

/// The type that the outbox among the parameters takes, or else `Otherwise`.
template <class Parameters, class Otherwise>
struct outbox_among {
  using type = Otherwise;
};
template <class T, class... Rest, class Otherwise>
struct outbox_among<std::tuple<outbox<T>&, Rest...>, Otherwise> {
  using type = T;
};
template <class First, class... Rest, class Otherwise>
struct outbox_among<std::tuple<First, Rest...>, Otherwise>
    : outbox_among<std::tuple<Rest...>, Otherwise> {};

template <class Member>
using parameters_in = member_signature<Member>::parameters;

/// What a function that restores takes: a value, or a pair of a key and a value.
template <class Parameters>
struct piece_among {
  static_assert(std::tuple_size_v<Parameters> == 1,
                "partita: a processor has `restore(key, value)` or `restore_shared(value)`");
  using type = std::remove_cvref_t<std::tuple_element_t<0, Parameters>>;
};
template <class K, class V>
struct piece_among<std::tuple<K, V>> {
  using type = std::pair<owned_item<K>, std::remove_cvref_t<V>>;
};
template <class Member>
using piece_of = piece_among<parameters_in<Member>>::type;

/// Its `inputs` are a tuple of the types of its items, and its `output` is `void` if it emits none.
template <class P>
class processor_traits {
  static_assert(job_processor<P>,
                "partita: a job's processor has one `process(Item, partita::outbox<T>&)` or one "
                "`complete(partita::outbox<T>&)`, with the types spelled out");

  static auto of_process() {
    if constexpr (requires { &P::process; })
      return std::type_identity<parameters_in<decltype(&P::process)>>{};
    else
      return std::type_identity<std::tuple<>>{};
  }
  using process_parameters = decltype(of_process())::type;

  static auto find_inputs() {
    if constexpr (declares_inputs<P>)
      return std::type_identity<typename P::inputs>{};
    else if constexpr (requires { &P::process; })
      return std::type_identity<
          std::tuple<std::remove_cvref_t<std::tuple_element_t<0, process_parameters>>>>{};
    else
      return std::type_identity<std::tuple<>>{};
  }

  static auto find_output() {
    using by_process = outbox_among<process_parameters, void>;
    if constexpr (requires { typename P::output; })
      return std::type_identity<typename P::output>{};
    else if constexpr (requires { &P::complete; })
      return outbox_among<parameters_in<decltype(&P::complete)>, typename by_process::type>{};
    else
      return by_process{};
  }

public:
  using inputs = decltype(find_inputs())::type;
  using output = decltype(find_output())::type;
  static constexpr bool has_state = restores_keys<P> || restores_shared<P>;
};

template <class P>
class processor_adapter final : public step_adapter<processor_step, processor_context, P> {
  using inputs = processor_traits<P>::inputs;
  using output = processor_traits<P>::output;
  using any_output = std::conditional_t<std::is_void_v<output>, std::monostate, output>;

public:
  using processor_adapter::step_adapter::step_adapter;

  bool is_blocking() const noexcept override {
    return requires { requires P::blocking; };
  }

  std::unique_ptr<any_outbox> open_input(std::size_t number, turn_state& turn,
                                         std::uint32_t vertex) override {
    std::unique_ptr<any_outbox> made;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((I == number ? void(made = make_as<any_outbox, inlet<I>>(*this, turn, vertex)) : void()),
       ...);
    }(std::make_index_sequence<std::tuple_size_v<inputs>>{});
    if (!made)
      throw error{errc::invalid_argument, "an edge leads to an input that it lacks"};
    return made;
  }

  void connect(std::span<any_outbox* const> targets, turn_state& turn) override {
    if constexpr (!std::is_void_v<output>) {
      if (targets.size() != 1)
        fork_ = make_as<any_outbox, fork<output>>(turn, targets);
      out_ = &outbox_of<output>(fork_ ? *fork_ : *targets.front());
    }
  }

  std::uint64_t emitted() const noexcept override { return out_ != nullptr ? out_->pushed() : 0; }

  bool complete_edge(std::size_t number) override {
    return call<requires { &P::complete_edge; }>(
        [=](auto& own, auto&... out) -> decltype(own.complete_edge(number, out...)) {
          return own.complete_edge(number, out...);
        });
  }

  bool complete() override {
    return call<requires { &P::complete; }>(
        [](auto& own, auto&... out) -> decltype(own.complete(out...)) {
          return own.complete(out...);
        });
  }

  bool flush() override {
    return call<false>(
        [](auto& own, auto&... out) -> decltype(own.flush(out...)) { return own.flush(out...); });
  }

  bool on_watermark(timestamp time) override {
    return call<requires { &P::on_watermark; }>(
        [=](auto& own, auto&... out) -> decltype(own.on_watermark(time, out...)) {
          return own.on_watermark(time, out...);
        });
  }

  bool snapshot(state_writer& state) override {
    state.keyed_ = state.shared_ = nullptr;
    if constexpr (restores_keys<P>)
      state.keyed_ = &typeid(piece_of<decltype(&P::restore)>);
    if constexpr (restores_shared<P>)
      state.shared_ = &typeid(piece_of<decltype(&P::restore_shared)>);
    return call<processor_traits<P>::has_state>(
        [&](auto& own, auto&... out) -> decltype(own.snapshot(state, out...)) {
          return own.snapshot(state, out...);
        });
  }

  bool commit(std::uint64_t snapshot) override {
    if constexpr (takes_snapshots<P>)
      return call<false>(
          [=](auto& own) -> decltype(own.commit(snapshot)) { return own.commit(snapshot); });
    else
      return true;
  }

  bool restores(bool is_shared) const noexcept override {
    return is_shared ? restores_shared<P> : restores_keys<P>;
  }

  void restore(iarchive& in, bool is_shared) override {
    if constexpr (restores_shared<P>) {
      if (is_shared)
        return this->object_.restore_shared(in.read<piece_of<decltype(&P::restore_shared)>>());
    }
    if constexpr (restores_keys<P>) {
      using piece = piece_of<decltype(&P::restore)>;
      if constexpr (std::is_same_v<piece, iarchive>) {
        this->object_.restore(in);
      } else {
        auto [key, value] = in.read<piece>();
        this->object_.restore(std::move(key), std::move(value));
      }
    }
  }

private:
  template <std::size_t I>
  class inlet final : public outbox<std::tuple_element_t<I, inputs>> {
    using item = std::tuple_element_t<I, inputs>;

  public:
    inlet(processor_adapter& owner, turn_state& turn, std::uint32_t vertex)
        : outbox<item>(turn), owner_(owner), vertex_(vertex) {}

    std::string_view feed(std::string_view items) override {
      if constexpr (requires { requires P::is_fused; }) {
        return any_outbox::feed(items);
      } else {
        while (!items.empty() && !this->full()) {
          iarchive in{items};
          if (this->turn().is_input_timed)
            in >> this->turn().time;
          if (read_item<item>(in, [this](item&& next) { return process(std::move(next)); })) {
            this->count();
            items = in.rest();
          } else {
            this->turn().end();
          }
        }
        return items;
      }
    }

  private:
    void take(item&& next) override {
      if constexpr (may_repeat) {
        while (!process(item(next)))
          this->turn().budget = 1; // its caller cannot wait for another turn
      } else {
        process(std::move(next));
      }
    }

    static auto hook(item&& next) {
      if constexpr (declares_inputs<P>)
        return [&](auto& own, auto&... out) -> decltype(own.process(input<I>{},
                                                                    std::declval<item>(), out...)) {
          return own.process(input<I>{}, std::move(next), out...);
        };
      else
        return [&](auto& own, auto&... out) -> decltype(own.process(std::declval<item>(), out...)) {
          return own.process(std::move(next), out...);
        };
    }
    using hook_type = decltype(hook(std::declval<item>()));
    static constexpr bool may_repeat =
        std::is_invocable_r_v<bool, hook_type, P&> ||
        std::is_invocable_r_v<bool, hook_type, P&, outbox<any_output>&>;

    [[gnu::always_inline]] bool process(item&& next) {
      try {
        return owner_.template call<true>(hook(std::move(next)));
      } catch (...) {
        this->turn().culprit = this->turn().culprit.value_or(vertex_);
        throw;
      }
    }

    processor_adapter& owner_;
    std::uint32_t vertex_;
  };

  /// Calls one of the processor's functions, with the outbox if it takes that. True if it is done.
  template <bool IsDeclared, class Hook>
  bool call(const Hook& hook) {
    const auto is_done = [&](auto&... out) {
      if constexpr (std::is_void_v<decltype(hook(this->object_, out...))>)
        return hook(this->object_, out...), true;
      else
        return hook(this->object_, out...);
    };
    if constexpr (!std::is_void_v<output> && std::is_invocable_v<Hook, P&, outbox<any_output>&>) {
      return is_done(*out_);
    } else if constexpr (std::is_invocable_v<Hook, P&>) {
      return is_done();
    } else {
      static_assert(
          !IsDeclared,
          "partita: a job's processor has `process(item)`, `complete_edge(std::size_t)`, "
          "`complete()`, `on_watermark(partita::timestamp)` and "
          "`snapshot(partita::state_writer&)`, "
          "each with or without the one partita::outbox<T>& as its last parameter; T is that of "
          "`process`, of `complete` or `using output`");
      return true;
    }
  }

  std::unique_ptr<any_outbox> fork_;
  outbox<any_output>* out_ = nullptr;
};

} // namespace detail
} // namespace partita
