#pragma once

#include "partita/actors/calls/map_core.hpp"
#include "partita/actors/future.hpp"
#include "partita/cluster/jobs/record.hpp"
#include "partita/processors/jobs/context.hpp"

namespace partita::detail {

/// The map that holds the records of jobs. It is made when it is first used.
class ledger_map {
public:
  /// A coordinator's calls have no deadline.
  ledger_map(map_opener& node, bool is_patient) : node_(node), is_patient_(is_patient) {}

  static type_id store();

  /// Whatever goes wrong ends the call.
  std::shared_ptr<promised<job_record>> amend(job_id id, amendment change) const;
  future<job_record> inspect(job_id id) const;
  future<std::vector<job_record>> list() const;

  /// The partitions of the map keep the snapshots too. May throw.
  vault open_vault() const;

private:
  /// Never blocks.
  map_core open() const;

  template <class R>
  std::shared_ptr<promised<R>> call(const auto& submit) const;

  map_opener& node_;
  bool is_patient_;
};

} // namespace partita::detail
