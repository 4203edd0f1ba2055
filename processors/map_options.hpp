#pragma once

namespace partita {

/// How a map is kept. Every node that opens a map must give the same options.
struct map_options {
  /// Copies beside the primary's, as far as there are members to hold them.
  int backups = 1;
};

} // namespace partita
