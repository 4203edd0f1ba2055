#pragma once

// The types that this program can be asked to make from bytes.

#include "partita/messages/archive/iarchive.hpp"
#include "partita/messages/ids.hpp"
#include "partita/messages/release.hpp"
#include "partita/processors/registry/type_name.hpp"

#include <atomic>

namespace partita::detail {

/// One use of a type, such as a processor on one kind of map. It lives as long as the program.
class registration {
public:
  /// The id follows from the `role` and the names of the `parts`. The first part is the subject.
  registration(std::string_view role, std::vector<type_tag> parts);
  registration(const registration&) = delete;
  registration& operator=(const registration&) = delete;
  virtual ~registration() = default;

  type_id id() const {
    const auto known = id_.load(std::memory_order_relaxed);
    return known != type_id{} ? known : compute_id();
  }

  /// "processor grow"
  std::string label() const;

  /// What to do about a program that lacks the type.
  std::string advice() const;

  const std::vector<type_tag>& parts() const noexcept { return parts_; }

private:
  type_id compute_id() const;

  std::string_view role_;
  std::vector<type_tag> parts_;
  mutable std::atomic<type_id> id_{};
};

/// A registration that makes implementations of `Interface`.
template <class Interface>
class factory : public registration {
public:
  using loader = std::unique_ptr<Interface> (*)(iarchive&);

  factory(std::string_view role, std::vector<type_tag> parts, loader load)
      : registration(role, std::move(parts)), load_(load) {}

  std::unique_ptr<Interface> load(iarchive& in) const { return load_(in); }

private:
  loader load_;
};

/// With `make_unique`, a kind of pointer for each adapter is a third of what a compiler has to
/// make.
template <class Interface, class Adapter, class... Args>
std::unique_ptr<Interface> make_as(Args&&... args) {
  Interface* made = new Adapter(std::forward<Args>(args)...);
  return std::unique_ptr<Interface>{made};
}

/// The loader of an `Adapter` that is made from a serialized `T`.
template <class Interface, class Adapter, class T>
std::unique_ptr<Interface> load_adapter(iarchive& in) {
  return make_as<Interface, Adapter>(in.read<T>());
}

/// Adds `type` to the program's list.
void enlist(const registration& type, this_release built_for = {});

/// The registration that `Adapter::describe()` gives. Wherever this is compiled, the type is
/// enlisted before `main` begins, whether or not the call is ever reached.
template <class Adapter>
class registered {
public:
  static const decltype(Adapter::describe())::element_type& get() {
    static const auto* const type = Adapter::describe().release(); // outlives static nodes
    static_cast<void>(&enlisted);
    return *type;
  }

private:
  // NOLINTNEXTLINE(*-throwing-static-initialization): only running out of memory throws
  static inline const bool enlisted = (enlist(get()), true);
};

/// Finds registered types by id. It takes no lock for those that were there when it was made.
class catalog {
public:
  /// Throws `type_clash` if two of them share a name.
  catalog();

  /// Null if the program has no such type.
  const registration* find(type_id id) const;

  /// Throws `unknown_type` if the program has no such type, or not for `Interface`.
  template <class Interface>
  const factory<Interface>& at(type_id id) const {
    const auto* found = dynamic_cast<const factory<Interface>*>(find(id));
    if (found == nullptr)
      refuse_unknown();
    return *found;
  }

  /// Those that were there when it was made, sorted.
  std::vector<type_id> ids() const;

private:
  [[noreturn]] static void refuse_unknown();

  struct slot {
    type_id id{};
    const registration* type = nullptr;
  };

  /// The slot that has `id`, or would take it.
  std::size_t place_of(type_id id) const noexcept;

  /// Open addressing, at most half full. Every message is looked up here, and ids are hashes.
  std::vector<slot> slots_;
};

} // namespace partita::detail
