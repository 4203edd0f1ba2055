#pragma once

// Stock that orders hold for a while. A hold lies beside its stock, so one processor changes both,
// and one that expires gives its items back with no help from any actor.

#include "reply.hpp"

namespace partita::apps {

struct hold_key {
  std::string sku;
  std::int64_t order = 0;

  const std::string& partition_key() const { return sku; }
  void serialize(auto& ar, unsigned) { ar & sku & order; }
};

struct stock {
  std::int64_t on_hand = 0;
  /// Those that may still have a hold.
  std::set<std::int64_t> orders = {};

  void serialize(auto& ar, unsigned) { ar & on_hand & orders; }
};

using stock_entry = entry<std::string, stock>;

inline auto& hold_of(auto& item, std::int64_t order) {
  return item.template neighbor<hold_key, std::int64_t>("holds", {item.key(), order});
}

struct count_available {
  std::int64_t operator()(const stock_entry& item) const {
    auto free = item.value().on_hand;
    for (const auto order : item.value().orders)
      if (const auto& hold = hold_of(item, order); hold.exists())
        free -= hold.value();
    return free;
  }
};

struct place_hold {
  bool operator()(stock_entry& item, std::int64_t order, std::int64_t count,
                  std::chrono::milliseconds life) const {
    auto& hold = hold_of(item, order);
    if (hold.exists() || count <= 0 || count > count_available{}(item))
      return hold.exists();
    hold.set(count);
    hold.expire_after(life);
    item.edit().orders.insert(order);
    std::erase_if(item.edit().orders, [&](auto other) { return !hold_of(item, other).exists(); });
    return true;
  }
};

struct sell_held {
  bool operator()(stock_entry& item, std::int64_t order) const {
    auto& hold = hold_of(item, order);
    if (!hold.exists())
      return false;
    item.edit().on_hand -= hold.value();
    hold.remove();
    return true;
  }
};

/// Opens the map of holds too, which only the processors use.
inline map<std::string, stock> open_stock(const node& grid) {
  grid.map<hold_key, std::int64_t>("holds");
  return grid.map<std::string, stock>("stock");
}

/// Answers an article with how many are free, an article, an order and a count with whether they
/// are now held, and an article and an order with whether the hold has become a sale.
inline caf::behavior inventory(caf::event_based_actor* self, const map<std::string, stock>& items,
                               std::chrono::milliseconds life) {
  return {
      [=](const std::string& sku) {
        return reply_with(self, items.submit_to_key(sku, count_available{}));
      },
      [=](const std::string& sku, std::int64_t order, std::int64_t count) {
        return reply_with(self, items.submit_to_key(sku, place_hold{}, order, count, life));
      },
      [=](const std::string& sku, std::int64_t order) {
        return reply_with(self, items.submit_to_key(sku, sell_held{}, order));
      },
  };
}

} // namespace partita::apps
