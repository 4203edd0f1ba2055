#pragma once

#include "partita/messages/wire/jobs.hpp"

namespace partita::detail {

/// Makes one watermark of those of several inputs: the least of the active ones, or else the
/// greatest that there has been.
///
/// An event may have reached an idle input just before a later one reached another. So time passes
/// an idle input only once that has been looked at again. No clock is involved.
class watermark_merger {
public:
  /// An input has been looked at afresh by the time that it has been reported idle so often.
  explicit watermark_merger(std::uint8_t reports) : reports_(reports) {}

  /// Gives a new, active input, which may have the number of one that has ended.
  std::size_t add();
  void report(std::size_t input, wire::watermark mark);
  /// Some input has come so far.
  void recall(timestamp time) noexcept { greatest_ = std::max(greatest_, time); }

  wire::watermark merge();

  /// Whether every input has been reported idle since this was last true.
  bool take_round() noexcept;

private:
  struct input {
    wire::watermark mark;
    /// The reports that `proposed_` still waits for.
    std::uint8_t owed = 0;
    bool is_heard = false;
  };

  std::uint8_t reports_;
  std::vector<input> inputs_;
  timestamp greatest_ = timestamp::min();
  timestamp released_ = timestamp::min();
  timestamp proposed_ = timestamp::min();
};

} // namespace partita::detail
