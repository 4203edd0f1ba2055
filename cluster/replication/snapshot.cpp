#include "partita/cluster/replication/snapshot.hpp"

namespace partita::detail {

void snapshot::add(map_id map, type_id type, std::string_view saved) {
  values[{map, type}] += saved;
  bytes += saved.size();
}

void snapshot::add(const store_set& stores, map_id map, position place) {
  const auto held = stores.all().find(map);
  if (held == stores.all().end()) // it has been destroyed
    return;
  buffer saved;
  held->second.entries->save(place, saved);
  add(map, held->second.type, saved.view());
}

void send_in_pieces(post& out, std::span<const member_id> receivers, wire::transfer header,
                    const snapshot& whole) {
  buffer bytes;
  oarchive{bytes} << whole;
  header.total = bytes.size();
  for (; header.offset < header.total; header.offset += limits::slice_bytes) {
    header.bytes = {bytes.view().substr(header.offset, limits::slice_bytes)};
    for (const auto who : receivers)
      out.send(who, header);
  }
}

std::optional<snapshot> snapshot_reader::add(const wire::transfer& piece) {
  if (piece.offset == 0) {
    round_ = piece.round;
    bytes_.clear();
  } else if (piece.round != round_ || piece.offset != bytes_.size()) {
    return std::nullopt;
  }
  bytes_ += piece.bytes.bytes;
  if (bytes_.size() != piece.total)
    return std::nullopt;
  return from_bytes<snapshot>(std::exchange(bytes_, {}));
}

} // namespace partita::detail
