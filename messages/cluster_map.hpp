#pragma once

// The one value that a cluster agrees on.

#include "partita/messages/map_options.hpp"
#include "partita/messages/partition_table.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <memory>

namespace partita::detail {

/// The map has many of these, and is copied for each change.
using member_list = boost::container::small_vector<member_id, 3>;

inline bool has(const member_list& list, member_id who) noexcept {
  return std::ranges::find(list, who) != list.end();
}

/// Where a node stands. One that is absent has been voted out, and is listed only while it has a
/// vote or a partition's last copies. It may come back.
enum class presence : std::uint8_t { active, leaving, absent };

struct node_record {
  member who;
  detail::presence presence = presence::active;
  /// When it was last let in or voted out. Its calls carry that, and are refused once it changes.
  epoch since{};

  bool is_present() const noexcept { return presence != presence::absent; }
  bool takes_copies() const noexcept {
    return presence == presence::active && who.role == role::member;
  }
  void serialize(auto& ar, unsigned) { ar & who & presence & since; }
};

/// The copies of one partition that one family of maps shares.
struct chain {
  /// The primary, then the backups in the order of forwarding. Each holds every answered call.
  member_list members;
  /// Unless it is empty, what the primary is to make of the chain.
  member_list target = {};
  /// When either last changed.
  detail::epoch epoch{};
  /// When the chain last started with no entries.
  detail::epoch born{};

  member_id primary() const noexcept { return members.front(); }
  member_id tail() const noexcept { return members.back(); }
  bool involves(member_id who) const noexcept { return has(members, who) || has(target, who); }

  void serialize(auto& ar, unsigned) { ar & members & target & epoch & born; }
};

/// What must be the same wherever a map is opened.
struct map_definition {
  std::string name;
  type_id store{};
  /// The key and value types, for people to read.
  std::string types;
  map_options options;

  detail::family family() const noexcept {
    return {static_cast<std::uint16_t>(options.backups), static_cast<std::uint16_t>(options.cache)};
  }
  bool operator==(const map_definition& other) const noexcept {
    return name == other.name && store == other.store && options == other.options;
  }
  void serialize(auto& ar, unsigned) { ar & name & store & types & options; }
};

struct cluster_map {
  cluster_id id{};
  /// Rises with each change.
  epoch version{};
  /// Of the leader that proposed it.
  detail::term term{};
  /// In the order in which they joined.
  std::vector<node_record> nodes;
  member_list voters;
  std::map<map_id, map_definition> maps;
  /// When a map was last made or destroyed, and when one was last destroyed.
  epoch maps_changed{};
  epoch map_destroyed{};
  /// One for each partition. The default family is always there.
  std::map<family, std::vector<chain>> chains;
  /// Whether a keeper outside the cluster decides on it. The one voter is then the leader.
  bool has_keeper = false;

  std::size_t partitions() const { return chains.at({}).size(); }

  /// Null for a stranger.
  const node_record* find(member_id who) const noexcept;
  bool is_present(member_id who) const noexcept;
  /// Whether it is present, and was let in at that version.
  bool is_registered(member_id who, epoch since) const noexcept;
  /// Whether it has been present ever since that version.
  bool has_stayed(member_id who, epoch since) const noexcept;
  std::string name_of(member_id who) const;

  bool has_maps_of(family kin) const noexcept;
  /// Null if no map has that name.
  const std::pair<const map_id, map_definition>* find_map(std::string_view name) const noexcept;

  /// Null if no map of that family has been opened.
  const chain* find(chain_id which) const noexcept;
  /// Whether all who hold it are absent.
  bool is_lost(const chain& copies) const noexcept;

  /// Whether none of them is.
  bool is_whole(const chain& copies) const noexcept;
  bool has_moves() const noexcept;

  /// The members that are present, with their indexes.
  std::vector<member> members() const;
  /// Those of them that are `wanted`, in its order.
  std::vector<member> members(const member_list& wanted) const;
  /// The oldest of them, which coordinates jobs.
  std::optional<member_id> coordinator() const noexcept;
  partition_table table() const;

  /// Calls `visit` with the id and the value of each chain.
  void for_each_chain(const auto& visit) const {
    for (const auto& [kin, all] : chains)
      for (partition_id partition = 0; partition < all.size(); ++partition)
        visit(chain_id{partition, kin}, all[partition]);
  }

  void serialize(auto& ar, unsigned) {
    ar & id & version & term & nodes & voters & maps & maps_changed & map_destroyed & chains;
    ar & has_keeper;
  }
};

/// A version of the map never changes, so any thread may read one.
using map_version = std::shared_ptr<const cluster_map>;

/// The step from one version to a later one.
class map_change {
public:
  /// `before` may be null.
  map_change(const cluster_map* before, const cluster_map& after);

  /// Whether the chain has changed, any node has come or gone, or a map has been destroyed.
  bool concerns(chain_id which) const noexcept;

private:
  /// Null if the change concerns every chain.
  const cluster_map* before_;
  const cluster_map& after_;
};

} // namespace partita::detail
