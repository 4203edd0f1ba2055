#pragma once

#include "partita/cluster/replication/handover.hpp"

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
  void on(const wire::receipt& receipt);
  void on_new_epoch();
  void on_link_up(member_id peer);

  /// Whether it is the only copy, and is to stay so.
  bool is_alone() const noexcept { return !copy_.next() && !handover_; }

  /// Runs a call for a caller on this very thread. Requires that it is alone. No attempt can be
  /// lost, so the call needs neither a number nor a record.
  std::optional<error> run_at_once(const wire::work& work, live_operation& live);

private:
  class fresh_stamp;

  bool has_room() const noexcept;
  bool is_registered(const wire::ticket& ticket) const;
  void execute(const wire::request& request, live_operation* live, execution& run);
  void run(const wire::request& request, live_operation* live);
  void send(wire::update& update, const execution& run);
  void turn_away(const wire::request& request) const;

  replica& copy_;
  dice dice_;
  std::unique_ptr<handover> handover_;
  /// Processors that a backup failed to reproduce. Their values are shipped from then on.
  std::set<type_id> divergent_;
};

} // namespace partita::detail
