#pragma once

#include "partita/cluster/offloading/offloader.hpp"
#include "partita/cluster/replication/handover.hpp"

namespace partita::detail {

/// The head of a chain. It admits calls in order, runs and numbers them, and sends each down the
/// chain, reads and failures too, so that no answer leaves before every copy holds what it saw.
///
/// Expiry and eviction are its decisions, and travel as updates with no caller.
class primary {
public:
  explicit primary(replica& copy);

  /// `live` is the call itself, if it was made on this member and concerns one key.
  void on(const wire::request& request, live_operation* live);
  void on(const wire::confirmation& confirmation);
  void on(const wire::divergence& divergence);
  void on(const wire::receipt& receipt);
  void on(const wire::crowding& crowding);
  void on_new_epoch();
  void on_link_up(member_id peer);
  void on_wake();
  /// Has the map evict if it is still too large.
  void make_room(map_id map);

  /// Asks the backups to confirm every update so far, which they otherwise do seldom.
  void poll_backups();
  /// The updates that they have not confirmed, of those that they were last asked for.
  std::size_t backup_lag() const noexcept { return copy_.unconfirmed.size_up_to(polled_); }

  /// Whether it is the only copy, is to stay so, and has no call waiting.
  bool is_alone() const noexcept { return !copy_.next() && !handover_ && !has_parked(); }

  struct outcome_at_once {
    std::optional<error> failure;
    std::string result;
    cursor next = end_of_work;
  };

  /// Runs a call for a caller on this very thread. Requires that it is alone. No attempt can be
  /// lost, so the call needs neither a number nor a record.
  void run_at_once(const wire::work& work, live_operation* live, outcome_at_once& made);

private:
  friend class offloader;

  /// Reads the clock and rolls the dice when first asked, which it seldom is.
  class fresh_stamp final : public stamp {
  public:
    explicit fresh_stamp(primary& owner) : owner_(owner) {}

    timestamp time() override;
    std::uint64_t seed() override;
    std::uint32_t journal_bytes() override;
    void expire(map_store& entries) override;

  private:
    primary& owner_;
    std::optional<timestamp> time_;
    std::optional<std::uint64_t> seed_;
    std::uint32_t journal_bytes_ = 0;
  };

  timestamp advance_time() noexcept;
  bool has_parked() const noexcept { return offloader_ && !offloader_->is_idle(); }
  bool has_room() const noexcept;
  bool is_registered(const wire::ticket& ticket) const;
  /// Whether the caller may still want the answer to a call that was admitted.
  bool is_awaited(const wire::ticket& ticket);
  void turn_away(const wire::request& request) const;

  // Each of these keeps the answer, and sends one update.

  void run(const wire::request& request, live_operation* live);
  void answer(const wire::ticket& ticket, const wire::answer& given);
  void fail(const wire::ticket& ticket, const error& why);
  /// With the values that `run` has changed. Gives the update's number.
  sequence ship(const execution& run, const wire::ticket& ticket = {},
                const wire::answer& given = {}, bool confirm = false, const wire::work& work = {});

  /// Numbers the update, and notes what `run` has changed.
  void enter(wire::update& update, const execution& run);
  wire::update update_for(const wire::ticket& ticket, const wire::answer& given);

  /// Does what the latest calls have left to do.
  void follow_up() {
    const auto& due = copy_.stores.agenda;
    if (has_parked() || due.earliest < alarm_ || due.lacks_room || !due.overfull.empty())
        [[unlikely]]
      catch_up();
  }
  void catch_up();
  void evict();
  /// Runs one of the store's own duties as an update.
  void maintain(map_store& entries, stamp& now, const auto& duty);

  replica& copy_;
  map_homes& homes_;
  dice dice_;
  /// The clock, when it was last read.
  timestamp wall_;
  std::unique_ptr<handover> handover_;
  /// Null until a call is slow.
  std::unique_ptr<offloader> offloader_;
  /// Processors that a backup failed to reproduce. Their values are shipped from then on.
  std::set<type_id> divergent_;
  std::set<member_id> crowded_;
  sequence polled_{};
  /// It is woken by then.
  timestamp alarm_ = lifetime::never;
};

} // namespace partita::detail
