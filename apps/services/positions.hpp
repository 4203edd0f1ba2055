#pragma once

// What each account holds of each symbol, and an actor that keeps the totals as trades come in.

#include "reply.hpp"

namespace partita::apps {

/// An account and a symbol.
using position_key = std::pair<std::string, std::string>;
using position_map = map<position_key, std::int64_t>;

struct book_trade {
  std::int64_t operator()(entry<position_key, std::int64_t>& e, std::int64_t shares) const {
    const auto held = (e.exists() ? e.value() : 0) + shares;
    held != 0 ? e.set(held) : e.remove();
    return held;
  }
};

inline position_map open_positions(const node& grid) {
  return grid.map<position_key, std::int64_t>("positions", {.journal = 100'000});
}

/// Answers an account, a symbol and the shares that it has bought with what it then holds.
inline caf::behavior trade_desk(caf::event_based_actor* self, const position_map& positions) {
  return {[=](const std::string& account, const std::string& symbol, std::int64_t shares) {
    return reply_with(self, positions.submit_to_key({account, symbol}, book_trade{}, shares));
  }};
}

/// Answers a symbol with what all accounts hold. Each change comes once, so it only has to add up.
inline caf::behavior live_totals(caf::event_based_actor* self, const position_map& positions) {
  const auto totals = std::make_shared<std::map<std::string, std::int64_t>>();
  const auto changes = positions.changes().from_start().listen(
      self, [=](const event<position_key, std::int64_t>& e) {
        if (e.is_gap())
          return self->quit(to_caf(error{errc::overloaded, "the totals have missed trades"}));
        (*totals)[e.key.second] += e.value.value_or(0) - e.old_value.value_or(0);
      });
  return {[totals, changes](const std::string& symbol) { return (*totals)[symbol]; }};
}

} // namespace partita::apps
