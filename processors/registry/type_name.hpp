#pragma once

// What types are called, between programs and in messages.

#include <string>
#include <string_view>
#include <typeinfo>

namespace partita::detail {

/// Has one address for each type, even for two whose names are the same.
template <class T>
inline char anchor_of; // NOLINT(*-non-const-global-variables): a linker may merge constants

struct type_tag {
  const std::type_info* info;
  const void* anchor;

  template <class T>
  static type_tag of() noexcept {
    return {&typeid(T), &anchor_of<T>};
  }
};

/// Makes `name` the type's name between programs, in place of its name in the source.
void give_name(type_tag type, std::string_view name);

/// The name by which another program knows the type. A lambda, and a type in a function or an
/// anonymous namespace, is named after this build and its place in it.
std::string wire_name(type_tag type);

/// The type's name for people to read.
std::string display_name(type_tag type);

/// Whether only an identical build can know the type.
bool is_tied_to_build(type_tag type);

/// Throws `type_clash` if two types were given one name, or one type two names.
void check_given_names();

} // namespace partita::detail
