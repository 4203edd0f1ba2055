#pragma once

#include "partita/actors/futures/completion.hpp"

#include <vector>

namespace partita::detail {

/// Continuations that wait for an actor. One message wakes it for any number of them.
class continuation_queue : public executor {
public:
  using batch = std::vector<std::unique_ptr<continuation>>;

  void post(std::unique_ptr<continuation> work) override;

protected:
  /// Makes the actor call `take` and then `rest`. It is called once between two rests.
  virtual void wake() = 0;
  /// Deals with a continuation that came after `close`.
  virtual void refuse(std::unique_ptr<continuation> work) = 0;

  /// Swaps what is queued into `emptied`.
  void take(batch& emptied);
  /// Ends the actor's turn, and asks for another if more has come.
  void rest();
  /// Refuses what is queued and all that is to come.
  void close();

private:
  std::mutex mutex_;
  batch queued_;
  bool is_awake_ = false;
  bool is_closed_ = false;
};

} // namespace partita::detail
