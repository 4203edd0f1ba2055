#include "partita/cluster/store/execution.hpp"

#include "partita/cluster/store/store_set.hpp"

#include <fmt/format.h>

namespace partita::detail {

timestamp loan::time() {
  return run_.time();
}

std::uint64_t loan::seed() {
  return run_.seed();
}

std::string loan::subject() const {
  return "the neighbor in the map " + in_quotes(lender.upkeep.home->definition.name);
}

void* loan::reach(const neighbor_address& /*where*/) {
  throw error{errc::invalid_argument,
              "a neighbor has no neighbors; reach for each from the processor's own entry"};
}

bool execution::is_for_map(std::string_view name) {
  return stores != nullptr && stores->named(name).id() == map;
}

void* execution::reach(const neighbor_address& where) {
  if (stores == nullptr || is_backup)
    throw error{errc::not_colocated,
                "a processor has neighbors only in its partition's turn, so not when it is "
                "offloaded, in a map with a backing store, or outside a cluster"};
  auto& lender = stores->neighbor_for(where);
  if (lender.id() == map && shape != wire::shape::key)
    throw error{errc::invalid_argument,
                "only a call to one key may reach for another entry of its own map"};
  for (const auto& each : loans)
    if (each->place == where.hash.place() && &each->lender == &lender && each->has_key(where.key))
      return each->view();
  if (loans.size() >= limits::neighbors)
    throw error{errc::too_large,
                fmt::format("a processor may reach for at most {} neighbors", limits::neighbors)};
  // Once, as what this run has changed there must not travel ahead of it.
  if (lender.id() != map && !std::ranges::contains(reached, &lender)) {
    reached.push_back(&lender);
    stamp.expire(lender);
  }
  must_ship = true;
  return loans.emplace_back(lender.lend(where, *this))->view();
}

void execution::note(map_id store, position place) {
  if (tracks && store == map)
    changed.push_back(place);
  else if (tracks)
    elsewhere.emplace_back(store, place);
}

void execution::add_to_log(change made) const {
  log->push_back(std::move(made));
}

void execution::give_back_loans() {
  for (const auto& each : loans)
    each->give_back();
  drop_loans();
}

void execution::drop_loans() noexcept {
  for (const auto& each : loans)
    each->lender.settle_accounts();
  loans.clear();
}

} // namespace partita::detail
