// What a runtime tells those who look after it.

#include "partita/actors/runtime/runtime.hpp"

#include <unistd.h>

#include <fstream>

namespace partita::detail {

std::size_t resident_bytes() {
  std::size_t size = 0;
  std::size_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

statistics runtime::stats() const {
  const std::scoped_lock lock{mutex_};
  return {.calls_in_flight = in_flight_->calls(),
          .job_processors = jobs_.processors(),
          .lost_members = lost_members_,
          .repairs = repairs_,
          .memory = static_cast<std::size_t>(homes_.bytes.used.load())};
}

health runtime::health() const {
  const bool has_leader = control_.read([](const membership& own) { return own.has_leader(); });
  return health_of(*map(), self(), has_leader && !is_stopping_);
}

std::optional<std::string> runtime::unreadiness() const {
  const auto known = map();
  const auto* own = known ? known->find(self()) : nullptr;
  if (is_stopping_ || has_left() || (own != nullptr && own->presence == presence::leaving))
    return "it is leaving";
  const bool is_in = own != nullptr && own->is_present();
  // Calls need no leader while every chain is whole.
  if (is_in && (health().has_majority ||
                std::ranges::all_of(known->members(),
                                    [&](const member& who) { return is_linked_to(who.id); })))
    return std::nullopt;
  return control_.read([](const membership& itself) { return itself.hindrance(); });
}

wire::bulletin runtime::answer(const wire::inquiry& asked) {
  wire::bulletin made;
  try {
    if (asked.recovers)
      recover_majority();
  } catch (const error& refusal) {
    made.refusal = refusal;
  }
  made.number = asked.number;
  made.who = self_;
  made.release = version;
  made.cluster_name = settings_.cluster_name;
  if (const auto known = map())
    made.map = *known;
  control_.read([&](const membership& own) {
    made.leader = own.leader();
    if (!made.leader || !made.map)
      made.hindrance = own.hindrance();
  });
  made.resident_bytes = resident_bytes();
  made.repairs = stats().repairs;
  for (partition_id id = 0; id < partitions_.size(); ++id) {
    made.calls.push_back(partition_at(id).calls());
    made.queued_calls += partition_at(id).queued();
  }
  return made;
}

} // namespace partita::detail
