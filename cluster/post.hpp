#pragma once

#include "partita/messages/wire/frame.hpp"

namespace partita::detail {

/// How a protocol hands out messages. Those to one node arrive in order, unless the link to it goes
/// down.
class post {
public:
  /// `to` may be the sender's own member. Nothing of `what` is kept after the call.
  virtual void send(member_id to, const wire::message& what) = 0;

protected:
  ~post() = default;
};

} // namespace partita::detail
