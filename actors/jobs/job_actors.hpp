#pragma once

// The coordinator actor, the member actor, and the task actor that the latter spawns for each
// processor. The first two take `job_mail`, `member_loss` and `stop_order`.

#include "partita/actors/runtime/grid_actor.hpp"
#include "partita/cluster/jobs/opened.hpp"

namespace partita::detail {

struct job_mail {
  member_id from;
  wire::message message;
};

struct member_loss {
  member_id who;
  error why;
};

caf::actor spawn_coordinator(caf::actor_system& system, census& living, const job_site& site,
                             std::function<partition_table()> table,
                             std::size_t default_parallelism, std::uint64_t seed);

caf::actor spawn_member(caf::actor_system& system, census& living, const job_site& site);

} // namespace partita::detail
