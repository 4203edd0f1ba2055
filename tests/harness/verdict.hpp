#pragma once

#include <ostream>
#include <stdexcept>
#include <string>

namespace partita::harness {

/// Whether a check holds, and why. Test frameworks print the text of one that fails.
struct [[nodiscard]] verdict {
  bool holds = true;
  std::string text = {};

  explicit operator bool() const noexcept { return holds; }

  friend std::ostream& operator<<(std::ostream& out, const verdict& said) {
    return out << said.text;
  }
};

/// An expectation that did not hold. It is no `partita::error`, so code that handles faults lets it
/// pass.
class unmet_expectation : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

/// A wait that can never end. Its text says what is unfinished, and what stands in the way.
class stuck : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

} // namespace partita::harness
