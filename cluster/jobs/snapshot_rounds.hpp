#pragma once

#include "partita/cluster/jobs/record.hpp"

#include <set>

namespace partita::detail {

/// The snapshots of one run, on its coordinator. One is under way at a time: the members save their
/// parts, the job's record takes it, and only then may its output show.
class snapshot_rounds {
public:
  snapshot_rounds(wire::run_id run, epoch planned, snapshot_taken restored)
      : run_(run), planned_(planned), restored_(std::move(restored)) {}

  /// The counts that the run began with.
  const std::vector<wire::tally>& counts() const noexcept { return restored_.counts; }

  void on_interval() noexcept { is_due_ = true; }
  /// The next is to be the last.
  void wind_down() noexcept { is_winding_down_ = true; }
  bool is_wound_down() const noexcept { return stage_ == stage::wound_down; }

  void on(member_id from, const wire::job_saved& saved);
  void on_exhausted(member_id from) { exhausted_.insert(from); }
  void on_recorded() noexcept { stage_ = stage::recorded; }

  /// What those `members` are to be told now, if anything.
  std::optional<wire::steer_job> next_order(const std::set<member_id>& members);
  /// What the record is to take now, if anything.
  std::optional<snapshot_taken> next_record(const std::set<member_id>& members);

private:
  enum class stage : std::uint8_t { resting, saving, recording, recorded, finishing, wound_down };

  const wire::run_id run_;
  const epoch planned_;
  const snapshot_taken restored_;
  stage stage_ = stage::resting;
  snapshot_taken latest_ = restored_;
  /// A job's first snapshot fixes where its sources start.
  bool is_due_ = restored_.id.number == 0;
  bool is_winding_down_ = false;
  bool is_last_ = false;
  std::set<member_id> saved_;
  std::set<member_id> exhausted_;
};

} // namespace partita::detail
