#include "partita/processors/registry/type_name.hpp"

#include "partita/messages/error.hpp"
#include "partita/processors/registry/build_place.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <vector>

namespace partita::detail {
namespace {

struct given_name {
  type_tag type;
  std::string name;
};

struct given_names {
  std::mutex mutex;
  std::vector<given_name> all;
};

given_names& names() {
  static given_names instance;
  return instance;
}

std::string source_name(type_tag type) {
  return boost::core::demangle(type.info->name());
}

bool has_no_linkage(type_tag type) {
  // How GCC and Clang mark an anonymous namespace, a lambda, an unnamed or a local class.
  constexpr std::array marks{
      "(anonymous namespace)", "{lambda", "{unnamed", "$_", ")::", " const::"};
  const auto name = source_name(type);
  return std::string_view{type.info->name()}.contains("Z4mainE") ||
         std::ranges::any_of(marks, [&](auto mark) { return name.contains(mark); });
}

bool is_same_type(type_tag a, type_tag b) {
  return a.anchor == b.anchor || (*a.info == *b.info && !has_no_linkage(a));
}

std::optional<std::string> name_given_to(type_tag type) {
  const std::scoped_lock lock{names().mutex};
  for (const auto& given : names().all)
    if (is_same_type(given.type, type))
      return given.name;
  return std::nullopt;
}

} // namespace

void give_name(type_tag type, std::string_view name) {
  const std::scoped_lock lock{names().mutex};
  names().all.push_back({type, std::string{name}});
}

std::string wire_name(type_tag type) {
  if (auto given = name_given_to(type))
    return std::move(*given);
  return has_no_linkage(type) ? build_place(type.anchor) : source_name(type);
}

std::string display_name(type_tag type) {
  auto name = source_name(type);
  boost::replace_all(name, source_name(type_tag::of<std::string>()), "std::string");
  boost::replace_all(name, "(anonymous namespace)::", "");
  boost::replace_all(name, "partita::builtin::", "");
  boost::replace_all(name, "$_", "lambda#"); // as Clang has it
  return name;
}

bool is_tied_to_build(type_tag type) {
  return has_no_linkage(type) && !name_given_to(type);
}

void check_given_names() {
  const std::scoped_lock lock{names().mutex};
  const auto& all = names().all;
  for (auto a = all.begin(); a != all.end(); ++a)
    for (auto b = all.begin(); b != a; ++b)
      if (is_same_type(a->type, b->type) != (a->name == b->name))
        throw error{errc::type_clash,
                    fmt::format("{} is registered as {} and {} as {}; give each type one name of "
                                "its own",
                                display_name(b->type), in_quotes(b->name), display_name(a->type),
                                in_quotes(a->name))};
}

} // namespace partita::detail
