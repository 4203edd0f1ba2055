#pragma once

#include "partita/actors/config.hpp"
#include "partita/actors/runtime/surroundings.hpp"
#include "partita/messages/member.hpp"

namespace partita::detail {

/// One TCP link to each other member, and the thread that reads them.
class tcp_mesh : public transport {
public:
  /// Waits for a link to every seed, and gives the members. Throws `join_failed`.
  virtual std::vector<member> meet() = 0;

  /// Brings messages to `member` from now on, and waits until the others serve too, so that no call
  /// can reach a member before its links are there. Throws `join_failed`.
  virtual void serve(listener& member, const std::vector<type_id>& types) = 0;
};

/// Listens and starts to dial. Throws `invalid_argument`, or `join_failed` if it cannot listen.
std::unique_ptr<tcp_mesh> open_tcp_mesh(const config& settings, member_id self);

} // namespace partita::detail
