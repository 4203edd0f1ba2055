#pragma once

#include "partita/cluster/routing/call.hpp"

#include <deque>
#include <map>

namespace partita::detail {

/// One node's unfinished calls to one chain. It numbers them, sends them in order, and sends again
/// those that were turned away.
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
    /// Whether an attempt is out, which may have applied.
    bool was_sent;
  };

  bool is_idle() const noexcept { return window_.empty() && turns_.empty(); }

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

  /// Drops the calls whose deadline is no later than `now`, and tries again with those not sent.
  std::vector<dropped> tick(instant now, outlet& out);

  std::vector<dropped> drop_all();

private:
  struct slot {
    /// Null once the call has ended.
    call_ptr what;
    bool is_sent = false;
  };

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
};

} // namespace partita::detail
