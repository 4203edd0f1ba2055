#pragma once

#include "partita/cluster/routing/call.hpp"

#include <deque>
#include <map>

namespace partita::detail {

/// One node's unfinished calls to one chain. It numbers them, sends them in order, and sends again
/// those that were turned away or may have been lost.
class lane {
public:
  /// The way to the chain's primary.
  class outlet {
  public:
    /// False if there is no room now.
    virtual bool send(const call_ptr& what, call_number number, call_number floor) = 0;

  protected:
    ~outlet() = default;
  };

  /// A call that ends without an answer.
  struct dropped {
    call_ptr what;
    /// Whether an attempt may have applied.
    bool was_sent;
  };

  bool is_idle() const noexcept { return window_.empty() && turns_.empty(); }

  /// Whether its only call is a slice of a blocking scan, which no call has to come after.
  bool may_be_overtaken() const noexcept;

  std::vector<const call*> calls() const;

  void submit(call_ptr what, outlet& out);

  /// Removes the call that was answered. Null if it has been given up. One that holds its
  /// caller's turn keeps that until `end_turn`.
  call_ptr take(call_number number);

  /// Sends the next slice of a call that was taken.
  void resume(call_ptr what, outlet& out);

  /// Lets the calls go on that waited for the end of their caller's bulk call.
  void end_turn(caller_id caller, outlet& out);

  /// Notes that the primary did not admit the call.
  void turn_away(call_number number);

  /// Has the calls that are out sent again at the next tick. If `primary_is_gone`, it drops those
  /// that have now outlived two, as they may be what brought both down.
  std::vector<dropped> retry_all(bool primary_is_gone);

  /// Drops the calls whose deadline is no later than `now`, and tries again with those not sent.
  std::vector<dropped> tick(instant now, outlet& out);

  /// Drops the calls that may have applied, and those that are tied to a version.
  std::vector<dropped> drop_attempted();

  /// Drops the slow calls that may have applied.
  std::vector<dropped> drop_attempted_slow();

  std::vector<dropped> drop_all();

private:
  struct slot {
    /// Null once the call has ended.
    call_ptr what;
    /// Whether its latest attempt is out, and whether an earlier one has gone unanswered.
    bool is_sent = false;
    bool was_sent = false;
    std::uint8_t primaries_outlived = 0;

    bool may_have_applied() const noexcept { return is_sent || was_sent; }
  };

  /// Moves the numbered calls for which `is_due` holds to `ended`.
  void drop_if(const auto& is_due, std::vector<dropped>& ended);

  slot* find(call_number number) noexcept;
  call_ptr vacate(slot& held) noexcept;
  void raise_floor() noexcept;
  void send_waiting(outlet& out);
  bool keeps(const call& what, instant now) noexcept;

  /// The calls from `floor_` on.
  std::deque<slot> window_;
  call_number floor_{};
  std::size_t unsent_ = 0;
  /// For each caller in the middle of a bulk call, its later calls, which have no number yet.
  std::map<caller_id, std::deque<call_ptr>> turns_;
  /// No deadline is earlier.
  instant earliest_ = instant::max();
  /// The ticks that have sent calls again since the last answer, and those to sit out before the
  /// next.
  unsigned fruitless_ticks_ = 0;
  unsigned ticks_to_skip_ = 0;
};

} // namespace partita::detail
