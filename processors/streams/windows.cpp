#include "partita/processors/streams/windows.hpp"

#include <fmt/format.h>

#include <cmath>

namespace partita {
namespace detail {

timestamp::duration checked_span(std::string_view what, any_duration span,
                                 timestamp::duration least) {
  if (const bool fits = span >= least && span <= std::chrono::years{30};
      !fits || std::isnan(span.count()))
    throw error{errc::invalid_argument,
                fmt::format("{} is {} s, and must be {} thirty years", what, span.count(),
                            least.count() == 0 ? "from zero to" : "more than zero, and at most")};
  return bounded(span);
}

void refuse_event_time(any_duration since_epoch) {
  throw error{errc::bad_input,
              fmt::format("an event is stamped {:g} s from 1970, and the limit is 200 years; see "
                          "whether its unit is right",
                          since_epoch.count())};
}

} // namespace detail

windows::sliding::sliding(detail::any_duration whole, detail::any_duration step)
    : length(detail::checked_span("a window's length", whole, timestamp::duration{1})),
      slide(detail::checked_span("a window's slide", step, timestamp::duration{1})) {
  if ((length % slide).count() != 0)
    throw error{errc::invalid_argument,
                fmt::format("a window's length, {} s, must be a multiple of its slide, {} s",
                            whole.count(), step.count())};
}

windows::session::session(detail::any_duration silence)
    : gap(detail::checked_span("a session's gap", silence, timestamp::duration{1})) {}

} // namespace partita
