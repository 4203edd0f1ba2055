#pragma once

#include <partita/partita.hpp>

#include <caf/event_based_actor.hpp>

namespace partita::apps {

/// Answers the request that `self` is handling with what becomes of `call`.
template <class R>
caf::response_promise reply_with(caf::event_based_actor* self, const future<R>& call) {
  auto answer = self->make_response_promise();
  call.then(
      self, [answer](R value) mutable { answer.deliver(std::move(value)); },
      [answer](const error& failure) mutable { answer.deliver(to_caf(failure)); });
  return answer;
}

} // namespace partita::apps
