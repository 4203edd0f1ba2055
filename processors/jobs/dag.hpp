#pragma once

#include "partita/processors/jobs/meta_supplier.hpp"

namespace partita {
namespace detail {

wire::parcel pack_rule(const placement_rule& rule);

/// Throws `invalid_argument` unless a vertex may have `count` processors on a member.
std::uint32_t checked_parallelism(std::size_t count);

} // namespace detail

/// A handle to a vertex whose processors emit `T`.
template <class T>
class vertex {
public:
  explicit vertex(std::shared_ptr<wire::vertex> definition) : definition_(std::move(definition)) {}

  const std::string& name() const noexcept { return definition_->name; }

  /// Sets the number of processors on each member that has any.
  vertex local_parallelism(std::size_t count) const {
    definition_->local_parallelism = detail::checked_parallelism(count);
    return *this;
  }

private:
  friend class job;

  std::shared_ptr<wire::vertex> definition_;
};

/// The graph of a job. One graph can be submitted many times. It is not thread-safe.
class dag {
public:
  /// Adds a vertex, and serializes its meta-supplier. Throws `invalid_argument` if the name is
  /// taken.
  template <class M>
  auto vertex(std::string name, const M& meta) {
    static_assert(detail::meta_supplier_type<M>,
                  "partita: a vertex takes a meta-supplier: one from partita::meta_supplier, or an "
                  "object whose `get(std::span<const partita::member>)` returns a function from a "
                  "member to its supplier");
    if constexpr (detail::meta_supplier_type<M>) {
      using item = typename detail::supplier_adapter<detail::supplier_of<M>>::output;
      return partita::vertex<item>{
          add(std::move(name), detail::pack<detail::meta_adapter<M>>(meta))};
    }
  }

  template <class T>
  partita::vertex<T> vertex(std::string name, const detail::placed<T>& meta) {
    return partita::vertex<T>{add(std::move(name), detail::pack_rule(meta.rule))};
  }

  std::span<const std::shared_ptr<wire::vertex>> vertices() const noexcept { return vertices_; }

private:
  std::shared_ptr<wire::vertex> add(std::string name, wire::parcel meta);

  std::vector<std::shared_ptr<wire::vertex>> vertices_;
};

} // namespace partita
