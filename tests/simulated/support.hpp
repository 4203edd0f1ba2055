#pragma once

#include "../support/grid.hpp"

#include <partita/harness.hpp>

namespace test {

namespace harness = partita::harness;

using number = std::int64_t;

inline counters open(harness::cluster& sim, std::size_t member, int backups = 1) {
  return sim.node(member).map<std::string, std::int64_t>("counters", {.backups = backups});
}

/// The text of the `Exception` that `action` throws.
template <class Exception>
std::string text_of(const auto& action) {
  try {
    static_cast<void>(action());
  } catch (const Exception& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

inline void check_text(const std::string& text, std::initializer_list<std::string> parts) {
  INFO(text);
  for (const auto& part : parts) {
    INFO("should mention " << part);
    CHECK(mentions(text, part));
  }
}

} // namespace test
