#pragma once

#include "partita/cluster/store/execution.hpp"

namespace partita::detail {

/// What a copy of a chain holds by position, and can hand to another: a map's entries, its journal,
/// or writes that are not yet applied.
class store {
public:
  virtual ~store() = default;

  virtual std::size_t size() const noexcept = 0;

  /// Every key and value, in their canonical form.
  virtual std::map<std::string, std::string> contents() const = 0;

  /// Appends the entries at `place`, even if there are none, for another copy to `load`.
  virtual void save(position place, buffer& out) const = 0;

  /// The same for the positions from `from` on, until `out` has about so many `bytes`. Gives where
  /// to go on.
  virtual cursor save_from(cursor from, std::size_t bytes, buffer& out) const = 0;

  /// Replaces the entries at each position in `values`, and gives those positions.
  virtual std::vector<position> load(std::string_view values) = 0;
};

/// Makes the empty stores of one kind.
using store_type = factory<store>;

template <class Store, class K, class V>
std::unique_ptr<store_type> describe_store(std::string_view role) {
  return std::make_unique<store_type>(role, parts_of<K, V>(),
                                      [](iarchive&) { return make_as<store, Store>(); });
}

inline std::unique_ptr<store> make_store(const store_type& type) {
  iarchive nothing{{}};
  return type.load(nothing);
}

} // namespace partita::detail
