#pragma once

#include "partita/messages/ids.hpp"

#include <span>
#include <utility>
#include <vector>

namespace partita::detail {

/// The updates that a copy has passed on and the tail has not confirmed. It bounds what a slow
/// backup has to queue, and knows which entries a later copy may lack.
class window {
public:
  explicit window(sequence confirmed = {}) : confirmed_{confirmed}, sent_{confirmed} {}

  bool is_empty() const noexcept { return confirmed_.number >= sent_.number; }
  bool is_full() const noexcept;

  /// Adds what an update changed. True if that one is to ask for a confirmation.
  bool add(sequence number, std::size_t bytes, map_id map, std::span<const position> changed);

  /// Notes that the last update has asked for one, and gives its number.
  sequence mark_asked();

  void confirm(sequence number);

  std::size_t size_up_to(sequence number) const noexcept {
    return number > confirmed_.number ? steps_between(confirmed_.number, number) : 0;
  }

  /// Sorted and without repeats.
  std::vector<std::pair<map_id, position>> changes() const;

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
