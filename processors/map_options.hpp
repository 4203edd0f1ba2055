#pragma once

namespace partita {

/// How a map is kept. Every node that opens a map must give the same options.
struct map_options {
  /// Copies beside the primary's, as far as there are members to hold them.
  int backups = 1;
  /// While a partition has fewer copies, the primary's included, it refuses writes.
  int min_copies = 1;
  /// A lost partition starts again empty, where that of another map is an error until it is reset.
  bool cache = false;

  void serialize(auto& ar, unsigned) { ar & backups & min_copies & cache; }
};

} // namespace partita
