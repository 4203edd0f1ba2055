#pragma once

// The coordinator actor and the member actor. Both take `job_mail`, `link_change`, `map_version`
// and `stop_order`.

#include "partita/actors/jobs/task_actors.hpp"

namespace partita::detail {

struct job_mail {
  member_id from;
  wire::message message;
};

struct link_change {
  member_id peer;
  bool is_up;
};

caf::actor spawn_coordinator(caf::actor_system& system, census& living, const job_site& site,
                             std::size_t default_parallelism, std::uint64_t seed);

caf::actor spawn_member(caf::actor_system& system, census& living, const job_site& site,
                        task_actors& tasks);

} // namespace partita::detail
