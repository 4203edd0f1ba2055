#pragma once

#include "partita/cluster/offloading/errand.hpp"
#include "partita/cluster/offloading/waiting_room.hpp"
#include "partita/cluster/replication/replica.hpp"

#include <set>

namespace partita::detail {

class primary;

/// A primary's calls that leave its turn, and those that wait for them.
///
/// Such a call is *parked*: it takes its place in the retry records with no answer, so later calls
/// go on. Its answer and its values come in an update of their own. The copies keep nothing else of
/// it, unless a writer is to run, and after a failover its caller sends it again.
class offloader {
public:
  /// Takes up what an earlier primary has left.
  offloader(primary& head, replica& copy);
  offloader(const offloader&) = delete;
  offloader& operator=(const offloader&) = delete;
  ~offloader() { copy_.writers = 0; }

  /// Whether the copy holds anything to take up.
  static bool has_legacy(replica& copy);

  bool is_idle() const noexcept { return parked_.empty(); }

  /// Takes a call that is next or has been parked before. False if it is to run at once.
  bool take(const wire::request& request, const live_operation* live);

  /// An update has changed these entries.
  void note(map_id map, std::span<const position> places);

  void on_confirmed(sequence number) noexcept { confirmed_ = std::max(confirmed_, number); }

  /// Does all that waits for nothing. False if the chain has had no room for it.
  bool proceed();

private:
  using guest = waiting_room::guest;
  using call_id = std::tuple<member_id, epoch, call_number>;

  struct parked {
    wire::request request;
    std::string body;
    std::shared_ptr<detail::errand> errand = {};
    /// Whether an entry has changed since its errand copied it.
    bool is_disturbed = false;
    /// Where its intent lies, once it has one.
    std::optional<position> intent = {};
  };

  /// What a call is for, and whether it has to leave the turn.
  struct plan {
    std::vector<target> targets = {};
    std::vector<position> places = {};
    bool leaves = false;
  };

  static call_id id_of(const wire::ticket& ticket) noexcept {
    return {ticket.caller, ticket.registration, ticket.number};
  }

  bool is_early(const wire::ticket& ticket);
  bool must_wait(const wire::request& request, const live_operation* live);
  void park(const wire::request& request, const live_operation* live);
  plan plan_for(const wire::request& request, execution& run);
  void seat(guest who, const wire::request& request);

  void start(guest who);
  void send_off(guest who, void (errand::*step)() noexcept);
  void on_return(guest who);
  void record_intent(guest who);
  void commit(guest who);
  void dismiss(guest who);

  primary& head_;
  replica& copy_;
  waiting_room room_;
  guest last_guest_ = 0;
  std::map<guest, parked> parked_;
  std::size_t parked_bytes_ = 0;
  std::set<call_id> held_;
  /// Parked by an earlier primary. Their callers' later calls must not pass them.
  std::set<call_id> orphans_;

  /// Its errands tell by this whether it is still there.
  std::shared_ptr<offloader*> alive_ = std::make_shared<offloader*>(this);
  std::deque<guest> returned_;
  /// Those whose writers wait until every copy has the update with that number.
  std::deque<std::pair<sequence, guest>> unconfirmed_;
  sequence confirmed_{};
};

} // namespace partita::detail
