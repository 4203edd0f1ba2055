#pragma once

#include "partita/cluster/replication/replica.hpp"
#include "partita/cluster/replication/window.hpp"

#include <set>

namespace partita::detail {

/// The head of a chain. It admits calls in order, runs and numbers them, and sends each down the
/// chain, reads and failures too, so that no answer leaves before every copy holds what it saw.
class primary {
public:
  explicit primary(replica& copy) : copy_(copy), dice_(copy.host.random()) {}

  /// `live` is the call itself, if it was made on this member and concerns one key.
  void on(const wire::request& request, live_operation* live);
  void on(const wire::confirmation& confirmation);
  void on(const wire::divergence& divergence);

  /// Runs a call on a sole copy for a caller on this very thread. No attempt can be lost, so it
  /// needs neither a number nor a record.
  std::optional<error> run_at_once(const wire::work& work, live_operation& live);

private:
  class fresh_stamp;

  bool has_room() const noexcept;
  void run(const wire::request& request, live_operation* live);
  void send(wire::update& update, std::span<const position> changed);
  void turn_away(const wire::request& request) const;

  replica& copy_;
  dice dice_;
  window window_;
  /// Processors that a backup failed to reproduce. Their values are shipped from then on.
  std::set<type_id> divergent_;
};

} // namespace partita::detail
