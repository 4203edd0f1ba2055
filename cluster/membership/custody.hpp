#pragma once

#include "partita/cluster/membership/agreement.hpp"
#include "partita/cluster/membership/keeper.hpp"

namespace partita::detail {

/// Has a keeper decide on the cluster map in place of voters. The map names its leader, so taking
/// over is one more compare-and-set, and the agreement only spreads what has been written.
///
/// Safety rests on that compare-and-set alone. Who is alive only says who should try.
class custody {
public:
  /// What the membership knows that bears on whether its node should lead.
  struct standpoint {
    /// As `membership` counts time.
    std::chrono::milliseconds clock;
    const std::set<member_id>& closed;
    /// Set if it is outside and wants in.
    std::optional<wire::petition> joining;
    /// A cluster that it has heard of from one of its nodes, or none.
    cluster_id heard_of;
    /// The map with which it would found a cluster. Unset if it may not.
    std::function<cluster_map()> found;
  };

  /// An outsider takes a cluster over once its members have been dead for the `patience`.
  custody(member self, keeper& holder, agreement& spreader, std::chrono::milliseconds patience)
      : self_(std::move(self)), keeper_(holder), agreement_(spreader), patience_(patience) {}

  void on(const keeper::reading& now, const standpoint& own);

  /// Looks whether it should lead.
  void stand() { keeper_.read(); }

  bool is_writing() const noexcept { return is_writing_; }

  /// Writes over the map that it has last read, unless it is writing.
  void propose(cluster_map next);

  /// A leader that hears fewer members than are `silent` and alive is the one that has been cut
  /// off. True if so, and it then hands the cluster to one of them.
  bool yields(const member_list& silent, std::size_t heard);

  /// Those of the members that are alive.
  std::vector<std::string> addresses() const;

  /// What keeps it from having a leader.
  std::string hindrance() const;

private:
  bool is_living(member_id who) const { return latest_.living.contains(who); }
  bool names_this_leader() const;
  bool is_up_to_date() const;
  bool has_ended() const;
  void try_to_lead(const standpoint& own);

  const member self_;
  keeper& keeper_;
  agreement& agreement_;
  const std::chrono::milliseconds patience_;

  /// The last that did not fail.
  keeper::reading latest_;
  std::optional<std::string> failure_ = "it has not answered";
  std::optional<std::string> objection_;
  bool is_writing_ = false;
  /// When it last knew no better than that a member of the cluster was alive.
  std::chrono::milliseconds last_attended_{};
};

} // namespace partita::detail
