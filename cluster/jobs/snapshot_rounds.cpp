#include "partita/cluster/jobs/snapshot_rounds.hpp"

namespace partita::detail {

void snapshot_rounds::on(member_id from, const wire::job_saved& saved) {
  if (stage_ == stage::saving && saved.snapshot == latest_.id.number && saved_.insert(from).second)
    wire::add_counts(latest_.counts, saved.counts);
}

std::optional<wire::steer_job> snapshot_rounds::next_order(const std::set<member_id>& members) {
  const auto order = [&](stage next, wire::steering step) {
    stage_ = next;
    return wire::steer_job{run_, step, latest_.id.number};
  };
  if (stage_ == stage::recorded && is_last_)
    stage_ = stage::wound_down; // the settlers commit it
  if (stage_ == stage::recorded)
    return order(stage::resting, wire::steering::commit);
  if (stage_ != stage::resting)
    return std::nullopt;
  if (!is_winding_down_ && latest_.id.number != 0 && std::ranges::includes(exhausted_, members))
    return order(stage::finishing, wire::steering::finish);
  if (!std::exchange(is_due_, false) && !is_winding_down_)
    return std::nullopt;
  latest_ = {{run_.number, latest_.id.number + 1}, planned_, restored_.counts};
  saved_.clear();
  is_last_ = is_winding_down_;
  return order(stage::saving, is_last_ ? wire::steering::save_last : wire::steering::save);
}

std::optional<snapshot_taken> snapshot_rounds::next_record(const std::set<member_id>& members) {
  if (stage_ != stage::saving || !std::ranges::includes(saved_, members))
    return std::nullopt;
  stage_ = stage::recording;
  return latest_;
}

} // namespace partita::detail
