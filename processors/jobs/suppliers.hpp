#pragma once

// The adapters for users' suppliers and meta-suppliers.

#include "partita/processors/jobs/processor_adapter.hpp"

namespace partita::detail {

/// Supplies copies of a processor, or what a function without parameters returns.
template <class Source>
struct repeated {
  Source source;

  auto make() const {
    if constexpr (job_processor<Source>)
      return source;
    else
      return call_shared(source);
  }

  void serialize(auto& ar, unsigned) { ar & source; }
};

template <class Source>
struct unbound<repeated<Source>> : unbound<Source> {};

template <class S>
concept supplier = is_a<S, repeated> || requires(S& s) { s.get(std::size_t{}).begin(); };

template <class S>
struct supplied_by {
  using type = decltype(std::declval<S&>().get(std::size_t{}))::value_type;
};
template <class Source>
struct supplied_by<repeated<Source>> {
  using type = decltype(std::declval<repeated<Source>>().make());
};

template <supplier S>
using processor_of = supplied_by<S>::type;

template <class S>
class supplier_adapter final : public step_adapter<supplier_step, supplier_context, S> {
public:
  using supplier_adapter::step_adapter::step_adapter;

  static std::unique_ptr<registration> describe() {
    return std::make_unique<factory<supplier_step>>(
        "supplier", parts_of<S>(), load_adapter<supplier_step, supplier_adapter, S>);
  }

  std::vector<std::unique_ptr<processor_step>> get(std::size_t count) override {
    std::vector<std::unique_ptr<processor_step>> steps;
    const auto add = [&](processor_of<S>&& made) {
      steps.push_back(make_as<processor_step, processor_adapter<processor_of<S>>>(std::move(made)));
    };
    if constexpr (is_a<S, repeated>)
      while (steps.size() < count)
        add(this->object_.make());
    else
      for (auto& made : this->object_.get(count))
        add(std::move(made));
    return steps;
  }
};

template <class M>
concept meta_supplier_type =
    requires(M& m, std::span<const member> members) { m.get(members)(members.front()); };

template <class T>
using as_optional = std::conditional_t<is_a<T, std::optional>, T, std::optional<T>>;

template <meta_supplier_type M>
using supplier_of = as_optional<std::decay_t<decltype(std::declval<M&>().get(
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

} // namespace partita::detail
