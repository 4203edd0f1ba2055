#include "commands.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>

namespace partita::program {
namespace {

using text_map = map<std::string, std::string>;
using integer_map = map<std::string, std::int64_t>;

/// A stock map as the cluster has it, or as it is to be made.
struct stock_map {
  bool exists = false;
  bool is_integer = false;
  map_options options = {};
};

stock_map look_up(connection& cluster, const std::string& name, bool is_new_integer) {
  const auto known = cluster.look().map;
  const auto* found = known->find_map(name);
  if (found == nullptr)
    return {false, is_new_integer};
  const auto& defined = found->second;
  const bool is_integer =
      defined.store == detail::typed_store<std::string, std::int64_t>::type().id();
  if (!is_integer && (is_new_integer ||
                      defined.store != detail::typed_store<std::string, std::string>::type().id()))
    throw error{errc::map_conflict,
                fmt::format("{} is a map<{}>, and this command is for a map from std::string to {}",
                            detail::in_quotes(name), defined.types,
                            is_new_integer ? "std::int64_t" : "std::string or std::int64_t")};
  if (defined.options.store)
    throw error{errc::map_conflict,
                detail::in_quotes(name) +
                    " has a backing store, which takes a program that has that"};
  return {true, is_integer, defined.options};
}

template <class Map>
Map open(connection& cluster, const entry_name& which, const stock_map& found) {
  return cluster.client().map<std::string, typename Map::mapped_type>(which.map, found.options);
}

std::int64_t integer(const std::string& text) {
  std::int64_t value = 0;
  const auto* end = text.data() + text.size();
  if (const auto [rest, problem] = std::from_chars(text.data(), end, value);
      problem != std::errc{} || rest != end)
    throw error{errc::invalid_argument,
                detail::excerpt(text) + " is not a whole number of 64 bits"};
  return value;
}

verdict entry_with(const entry_name& which, const json& value, const std::string& text) {
  return {{{"map", which.map}, {"key", which.key}, {"value", value}},
          value.is_null() ? exit_code::no : exit_code::done,
          text};
}

} // namespace

verdict get(connection& cluster, const entry_name& which) {
  const auto found = look_up(cluster, which.map, false);
  if (!found.exists)
    throw error{errc::no_map, "the cluster has no map " + detail::excerpt(which.map)};
  if (found.is_integer) {
    if (const auto value = open<integer_map>(cluster, which, found).get(which.key))
      return entry_with(which, *value, fmt::format("{}\n", *value));
  } else if (const auto value = open<text_map>(cluster, which, found).get(which.key)) {
    return entry_with(which, *value,
                      (isatty(STDOUT_FILENO) != 0 ? detail::printable(*value) : *value) + '\n');
  }
  return entry_with(which, {}, "");
}

verdict put(connection& cluster, const entry_name& which, const std::string& value,
            bool is_integer) {
  const auto found = look_up(cluster, which.map, is_integer);
  if (!found.is_integer) {
    open<text_map>(cluster, which, found).put(which.key, value);
    return entry_with(which, value, "");
  }
  const auto number = integer(value);
  open<integer_map>(cluster, which, found).put(which.key, number);
  return entry_with(which, number, "");
}

verdict increment(connection& cluster, const entry_name& which, const std::string& by) {
  const builtin::increment step{integer(by)};
  const auto sum = open<integer_map>(cluster, which, look_up(cluster, which.map, true))
                       .execute_on_key(which.key, step);
  return entry_with(which, sum, fmt::format("{}\n", sum));
}

} // namespace partita::program
