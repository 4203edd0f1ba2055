#pragma once

// A token bucket for each client, shared by any number of actors on any nodes.

#include "reply.hpp"

namespace partita::apps {

struct bucket {
  double tokens = 0;
  timestamp filled;

  void serialize(auto& ar, unsigned) { ar & tokens & filled; }
};

struct take_token {
  double burst = 1;
  double per_second = 1;

  bool operator()(entry<std::string, bucket>& e) const {
    using seconds = std::chrono::duration<double>;
    const auto before = e.exists() ? e.value() : bucket{burst, e.now()};
    const auto earned = per_second * seconds{e.now() - before.filled}.count();
    const auto left = std::min(burst, before.tokens + earned) - 1;
    if (left < 0)
      return false;
    e.set({left, e.now()});
    e.expire_after(seconds{(burst - left) / per_second}); // a full bucket needs no entry
    return true;
  }
  void serialize(auto& ar, unsigned) { ar & burst & per_second; }
};

inline map<std::string, bucket> open_buckets(const node& grid) {
  return grid.map<std::string, bucket>("buckets");
}

/// Answers a client's name with whether that may go on.
inline caf::behavior rate_limiter(caf::event_based_actor* self,
                                  const map<std::string, bucket>& buckets, take_token rule) {
  return {[=](const std::string& client) {
    return reply_with(self, buckets.submit_to_key(client, rule));
  }};
}

} // namespace partita::apps
