#include "partita/processors/registry/registry.hpp"

#include "partita/messages/error.hpp"
#include "partita/messages/hash.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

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

void enlist(const registration& type, this_release /*built_for*/) {
  const std::scoped_lock lock{enlisted().mutex};
  enlisted().all.push_back(&type);
}

catalog::catalog() {
  check_given_names();
  const std::scoped_lock lock{enlisted().mutex};
  slots_.resize(std::bit_ceil(2 * enlisted().all.size() + 1));
  for (const auto* type : enlisted().all) {
    const auto* holder = std::exchange(slots_[place_of(type->id())], {type->id(), type}).type;
    if (holder != nullptr && !are_twins(*holder, *type))
      throw error{errc::type_clash,
                  fmt::format("{} and {} are registered under one name; rename one of them",
                              holder->label(), type->label())};
  }
}

const registration* catalog::find(type_id id) const {
  if (const auto* known = slots_[place_of(id)].type)
    return known;
  // A node that is a global variable starts before its program's types are enlisted.
  const std::scoped_lock lock{enlisted().mutex};
  const auto found = std::ranges::find(enlisted().all, id, &registration::id);
  return found == enlisted().all.end() ? nullptr : *found;
}

std::vector<type_id> catalog::ids() const {
  std::vector<type_id> ids;
  for (const auto& [id, type] : slots_)
    if (type != nullptr)
      ids.push_back(id);
  std::ranges::sort(ids);
  return ids;
}

std::size_t catalog::place_of(type_id id) const noexcept {
  const auto mask = slots_.size() - 1;
  auto place = static_cast<std::size_t>(id) & mask;
  while (slots_[place].type != nullptr && slots_[place].id != id)
    place = (place + 1) & mask;
  return place;
}

void catalog::refuse_unknown() {
  throw error{errc::unknown_type, "the member's program lacks a type that the call needs"};
}

} // namespace partita::detail
