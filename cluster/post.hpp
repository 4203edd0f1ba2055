#pragma once

#include "partita/messages/wire/frame.hpp"

namespace partita::detail {

/// How a protocol hands out messages. Those to one member arrive in order, or the member is lost.
class post {
public:
  /// `to` may be the sender's own member. Nothing of `what` is kept after the call.
  virtual void send(member_id to, const wire::message& what) = 0;

protected:
  ~post() = default;
};

} // namespace partita::detail
