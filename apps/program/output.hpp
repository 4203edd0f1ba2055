#pragma once

#include <nlohmann/json.hpp>

#include <optional>

namespace partita::program {

using json = nlohmann::ordered_json;

enum class exit_code : std::uint8_t {
  done,
  /// The command has run, and the answer is no.
  no,
  usage,
  unreachable,
  not_applied,
  outcome_unknown,
};

/// What a command has to say.
struct verdict {
  json data;
  exit_code code = exit_code::done;
  /// For people, where `to_text(data)` will not do.
  std::optional<std::string> text = {};
};

/// A table for a list of objects, and a line for each field of an object. No text in it can steer a
/// terminal.
std::string to_text(const json& data);

/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const json& data);

/// Throws if standard output does not take it.
void print(std::string_view text);

} // namespace partita::program
