#pragma once

#include "partita/messages/member.hpp"
#include "partita/messages/wire/members.hpp"

namespace partita::detail {

/// Decides who belongs to the cluster: one process at each seed. The seeds are sorted, so their
/// order is that of the members everywhere, and of each pair the later one dials.
class formation {
public:
  formation(std::string cluster, std::size_t partitions, std::vector<std::string> sorted_seeds,
            std::size_t own_index, member_id own_id);

  const wire::hello& own_hello() const noexcept { return own_; }
  std::size_t size() const noexcept { return seeds_.size(); }

  /// Why `peer` cannot be a member, if so. Otherwise it takes the place at its seed.
  std::optional<std::string> admit(const wire::hello& peer);

  /// Frees the place of a peer that left before the cluster formed.
  void forget(std::size_t index);

  /// True from when every place is taken. The members never change after that.
  bool is_complete() const noexcept;

  /// Requires that it is complete.
  std::vector<member> members() const;

  /// The seeds at which nobody has been admitted.
  std::vector<std::string> missing() const;

private:
  wire::hello own_;
  std::vector<std::string> seeds_;
  std::vector<std::optional<member_id>> ids_;
};

} // namespace partita::detail
