#pragma once

#include "partita/messages/archive/canonical.hpp"
#include "partita/messages/member.hpp"

#include <span>
#include <vector>

namespace partita {
namespace detail {

/// The members that hold one chain: the primary, then the backups in the order of forwarding.
struct chain_view {
  std::span<const member_id> members;
  detail::epoch epoch{};

  member_id primary() const noexcept { return members.front(); }
  member_id tail() const noexcept { return members.back(); }
  bool is_sole_copy() const noexcept { return members.size() == 1; }
};

/// String literals and views stand for the string that a map would hold.
template <class T>
using owned_t = std::conditional_t<std::is_convertible_v<const T&, std::string_view>, std::string,
                                   std::decay_t<T>>;

} // namespace detail

/// The members, and which of them hold each partition.
class partition_table {
public:
  /// `owners` lists every member for each partition in turn, the primary first.
  partition_table(std::vector<member> members, std::vector<member_id> owners);

  std::span<const member> members() const noexcept { return members_; }

  /// The number of partitions.
  std::size_t size() const noexcept { return size_; }

  /// `key` must have the map's key type, or be text for a map with string keys.
  template <class K>
  partition_id partition_of(const K& key) const {
    return detail::key_hash::of(detail::owned_t<K>(key)).partition(size_);
  }

  const member& primary_of(partition_id partition) const;

  /// The backups of `partition` for a map that asks for `count` of them.
  std::vector<member> backups_of(partition_id partition, std::size_t count) const;

  /// Null for a stranger.
  const member* find(member_id id) const noexcept;

  /// A chain is as long as its maps ask for, as far as there are members.
  detail::chain_view chain(detail::chain_id id) const noexcept {
    const auto length = std::min<std::size_t>(members_.size(), std::size_t{id.backups} + 1);
    return {std::span{owners_}.subspan(id.partition * members_.size(), length), epoch_};
  }

private:
  void check(partition_id partition) const;

  std::vector<member> members_;
  std::vector<member_id> owners_;
  std::size_t size_;
  detail::epoch epoch_{1};
};

} // namespace partita
