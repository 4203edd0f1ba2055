#pragma once

// NEXMark's query 5: the auction with the most bids in the last ten seconds.

#include "traffic.hpp"

#include <partita/partita.hpp>

namespace partita::apps {

/// When the result of a window was made, and how many bids it gave the hottest auction.
struct window_note {
  timestamp end;
  timestamp made;
  std::int64_t bids = 0;

  void serialize(auto& ar, unsigned) { ar & end & made & bids; }
};

/// It runs until it is destroyed.
class hot_auctions {
public:
  /// A second of event time has so many bids. With `is_paced` they come as that time passes, and
  /// otherwise as fast as they are taken.
  hot_auctions(const node& member, std::uint64_t per_second, bool is_paced);
  hot_auctions(const hot_auctions&) = delete;
  hot_auctions& operator=(const hot_auctions&) = delete;
  ~hot_auctions();

  /// Waits for the full windows that are made in a further `span`, checks them, and gives them in
  /// order.
  std::vector<window_note> watch(clock::duration span);

private:
  std::uint64_t per_second_;
  timestamp start_;
  map<std::int64_t, window_note> notes_;
  job job_;
  /// The end of the last window that it has given, or that is not full.
  timestamp seen_;
};

} // namespace partita::apps
