#pragma once

#include "partita/messages/archive/canonical.hpp"
#include "partita/messages/member.hpp"

#include <span>
#include <vector>

namespace partita {
namespace detail {

/// String literals and views stand for the string that a map would hold.
template <class T>
using owned_t = std::conditional_t<std::is_convertible_v<const T&, std::string_view>, std::string,
                                   std::decay_t<T>>;

} // namespace detail

/// The members at one moment, and which of them hold each partition of the maps with default
/// options.
class partition_table {
public:
  partition_table() = default;

  /// `holders` has the indexes of each partition's primary and backups.
  partition_table(std::vector<member> members, std::vector<std::vector<std::uint32_t>> holders)
      : members_(std::move(members)), holders_(std::move(holders)) {}

  const std::vector<member>& members() const& noexcept { return members_; }
  std::vector<member> members() && { return std::move(members_); }

  /// The number of partitions.
  std::size_t size() const noexcept { return holders_.size(); }

  /// `key` must have the map's key type, or be text for a map with string keys.
  template <class K>
  partition_id partition_of(const K& key) const {
    return detail::key_hash::of(detail::owned_t<K>(key)).partition(size());
  }

  /// The primary, then the backups. Empty if the partition is lost.
  std::vector<member> holders_of(partition_id partition) const;

  /// The same, as indexes into the members.
  std::span<const std::uint32_t> holder_indexes_of(partition_id partition) const {
    return holders_.at(partition);
  }

  /// Throws `partition_lost` if it has none.
  member primary_of(partition_id partition) const;

  /// Null for a stranger.
  const member* find(member_id id) const noexcept;

  void serialize(auto& ar, unsigned) { ar & members_ & holders_; }

private:
  std::vector<member> members_;
  std::vector<std::vector<std::uint32_t>> holders_;
};

} // namespace partita
