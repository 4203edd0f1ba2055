#pragma once

#include "partita/cluster/store/agenda.hpp"
#include "partita/messages/map_options.hpp"
#include "partita/processors/entry.hpp"
#include "partita/processors/table/maybe_row.hpp"

namespace partita::detail {

/// When the rows of one table expire. It holds nothing while none does.
class expiry {
public:
  /// `told` may be null.
  void attach(const map_options& options, agenda* told) noexcept;

  bool is_used() const noexcept { return has_defaults_ || !lives_.empty(); }

  /// What the map gives an entry that is added.
  lifetime fresh(call_scope& call) const;
  lifetime of(std::uint32_t number) const noexcept {
    return number < lives_.size() ? lives_[number] : lifetime{};
  }

  void set(std::uint32_t number, const lifetime& life);
  /// The `last` row takes its number.
  void erase(std::uint32_t number, std::uint32_t last);

  /// No row expires earlier.
  timestamp next_due() const noexcept { return heap_.empty() ? lifetime::never : heap_[0].first; }

  /// A row that has expired by `now`, which is then to be erased.
  maybe_row take_due(timestamp now);

private:
  void remind(std::uint32_t number);

  agenda* agenda_ = nullptr;
  bool has_defaults_ = false;
  timestamp::duration life_{};
  timestamp::duration idle_limit_{};
  /// The rows past its end are endless.
  std::vector<lifetime> lives_;
  /// Each row has a reminder no later than it is due. So a life that grows longer costs nothing
  /// until that comes up, and reminders that have lost their rows are dropped only then.
  std::vector<std::pair<timestamp, std::uint32_t>> heap_;
};

} // namespace partita::detail
