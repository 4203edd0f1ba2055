#include "partita/processors/registry/registry.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/hash.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

namespace partita::detail {
namespace {

struct enlisted_types {
  std::mutex mutex;
  std::vector<const registration*> all;
};

enlisted_types& enlisted() {
  static enlisted_types instance;
  return instance;
}

/// Two shared libraries may each hold a registration of one type.
bool are_twins(const registration& a, const registration& b) {
  return std::ranges::equal(a.parts(), b.parts(),
                            [](type_tag x, type_tag y) { return *x.info == *y.info; });
}

} // namespace

registration::registration(std::string_view role, std::vector<type_tag> parts)
    : role_(role), parts_(std::move(parts)) {}

std::string registration::label() const {
  return fmt::format("{} {}", role_, display_name(parts_.front()));
}

std::string registration::advice() const {
  if (std::ranges::any_of(parts_, is_tied_to_build))
    return "lambdas, local types and types in anonymous namespaces work only between identical "
           "builds, so run the same program everywhere or use named types";
  return "use it in a call in that member's program, or register it there with PARTITA_REGISTER";
}

type_id registration::compute_id() const {
  auto hash = hash_bytes(role_);
  for (const auto part : parts_)
    hash = hash_bytes(wire_name(part), hash);
  id_.store(type_id{hash}, std::memory_order_relaxed);
  return type_id{hash};
}

void enlist(const registration& type) {
  const std::scoped_lock lock{enlisted().mutex};
  enlisted().all.push_back(&type);
}

catalog::catalog() {
  check_given_names();
  const std::scoped_lock lock{enlisted().mutex};
  for (const auto* type : enlisted().all) {
    const auto* holder = types_.emplace(type->id(), type).first->second;
    if (!are_twins(*holder, *type))
      throw error{errc::type_clash,
                  fmt::format("{} and {} are registered under one name; rename one of them",
                              holder->label(), type->label())};
  }
}

const registration* catalog::find(type_id id) const {
  if (const auto found = types_.find(id); found != types_.end())
    return found->second;
  // A node that is a global variable starts before its program's types are enlisted.
  const std::scoped_lock lock{enlisted().mutex};
  const auto found = std::ranges::find(enlisted().all, id, &registration::id);
  return found == enlisted().all.end() ? nullptr : *found;
}

std::vector<type_id> catalog::ids() const {
  std::vector<type_id> ids;
  ids.reserve(types_.size());
  for (const auto& type : types_)
    ids.push_back(type.first);
  std::ranges::sort(ids);
  return ids;
}

void catalog::refuse_unknown() {
  throw error{errc::unknown_type, "the member's program lacks a type that the call needs"};
}

} // namespace partita::detail
