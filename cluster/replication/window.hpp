#pragma once

#include "partita/messages/ids.hpp"

#include <span>
#include <utility>
#include <vector>

namespace partita::detail {

/// The updates that a primary has sent and the tail has not confirmed. It bounds what a slow
/// backup has to queue, and knows which entries a stopped one lacks.
class window {
public:
  bool is_full() const noexcept;

  /// Adds the next update. True if that one is to ask for a confirmation.
  bool add(sequence number, std::size_t bytes, map_id map, std::span<const position> changed);

  void confirm(sequence number);

  /// What the updates from `first` on have changed, sorted and without repeats.
  std::vector<std::pair<map_id, position>> changed_since(sequence first) const;

private:
  /// An update that changed the next `count` of `places_`.
  struct change {
    sequence number;
    map_id map;
    std::size_t count;
  };

  /// A point in the stream of updates.
  struct mark {
    sequence number{};
    std::size_t bytes = 0;
  };

  std::vector<change> changes_;
  std::vector<position> places_;
  /// The updates that asked for a confirmation and have none.
  std::vector<mark> asked_;
  mark confirmed_;
  mark sent_;
};

} // namespace partita::detail
