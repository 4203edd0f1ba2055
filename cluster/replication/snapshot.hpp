#pragma once

#include "partita/cluster/post.hpp"
#include "partita/cluster/replication/retry_records.hpp"
#include "partita/cluster/store/store_set.hpp"

namespace partita::detail {

/// What a copy holds beside its entries.
struct progress {
  sequence applied{};
  timestamp time;
  retry_records records;

  void serialize(auto& ar, unsigned) { ar & applied & time & records; }
};

/// Some of one copy's entries, for another to take in one step.
struct snapshot {
  /// Appends what `store::save` wrote.
  void add(map_id map, type_id type, std::string_view saved);
  /// Appends the entries at one position.
  void add(const store_set& stores, map_id map, position place);

  /// The receiver is to forget all that it holds first.
  bool is_first = false;
  /// By map and type of store.
  std::map<std::pair<map_id, type_id>, std::string> values;
  /// Set if the receiver is level with the sender once it has this.
  std::optional<progress> level;
  /// The size of the values. It is not sent.
  std::size_t bytes = 0;

  void serialize(auto& ar, unsigned) { ar & is_first & values & level; }
};

/// Sends `whole` to each receiver, in as many transfers like `header` as it takes.
void send_in_pieces(post& out, std::span<const member_id> receivers, wire::transfer header,
                    const snapshot& whole);

/// Puts a snapshot together again.
class snapshot_reader {
public:
  /// Gives the snapshot with its last piece, unless a link has lost one.
  std::optional<snapshot> add(const wire::transfer& piece);

private:
  std::uint64_t round_ = 0;
  std::string bytes_;
};

} // namespace partita::detail
