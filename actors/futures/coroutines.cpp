#include "partita/actors/futures/coroutines.hpp"

namespace partita::detail {

bool may_resume_at_once() noexcept {
  constexpr unsigned most_in_a_row = 256;
  static thread_local unsigned resumed = 0;
  return current_duty == duty::continuation && ++resumed % most_in_a_row != 0;
}

error failure_of_continuation(outcome so_far) {
  try {
    throw;
  } catch (const error& passed_on) {
    return so_far == outcome::unknown ? passed_on.with(so_far) : passed_on;
  } catch (...) {
    return current_error(errc::processor_failed).within("a continuation").with(outcome::unknown);
  }
}

} // namespace partita::detail
