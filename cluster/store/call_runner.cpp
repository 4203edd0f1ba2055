#include "partita/cluster/store/call_runner.hpp"

namespace partita::detail {

void blame_predicate() {
  throw current_error(errc::processor_failed).within("predicate").with(outcome::not_applied);
}

std::unique_ptr<any_routine> read_routine(iarchive& in, const processor_type& kind,
                                          std::size_t runs) {
  auto loaded = kind.load(in);
  loaded->is_for_one_run = runs == 1;
  return loaded;
}

} // namespace partita::detail
