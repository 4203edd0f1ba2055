#pragma once

// JSON Lines. It is no part of <partita/partita.hpp>, as it needs nlohmann/json.

#include "partita/processors/connectors/file_source.hpp"

#include <nlohmann/json.hpp>

namespace partita {
namespace detail {

template <class T>
struct json_format {
  using output = T;
  static constexpr bool may_split = true;

  void operator()(std::string_view line, outbox<T>& out) const {
    // Copying and converting a value recurse as deep as it is nested.
    const auto shallow = [](int depth, auto /*event*/, const auto& /*value*/) {
      if (std::cmp_greater(depth, limits::nesting))
        refuse_nesting();
      return true;
    };
    if (line.find_first_not_of(" \t") == std::string_view::npos)
      return;
    auto value = line.size() > limits::nesting ? nlohmann::json::parse(line, shallow)
                                               : nlohmann::json::parse(line);
    if constexpr (std::is_same_v<T, nlohmann::json>)
      out.push(std::move(value));
    else
      out.push(value.template get<T>());
  }
  static void end_file() {}
};

} // namespace detail

namespace sources {

/// One JSON value from each line that is not blank, converted to `T` by its `from_json`.
template <class T = nlohmann::json>
source<T> json_lines(file_paths where, file_options options = {}) {
  return detail::file_source("json_lines", std::move(where), options, detail::json_format<T>{});
}

} // namespace sources
} // namespace partita
