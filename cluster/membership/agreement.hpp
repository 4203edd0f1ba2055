#pragma once

#include "partita/cluster/post.hpp"

namespace partita::detail {

/// Agreement on the cluster map among its voters, with no log: each proposal is the whole value.
///
/// A leader has the votes of a majority for its term, and nobody votes for one who has accepted
/// less than itself, so a leader starts from every decided value. A value that changes the voters
/// takes majorities of both the old and the new ones, for elections too, until it is known to be
/// decided. It has no timers. Its owner says when to stand, and when to give a leader up.
class agreement {
public:
  agreement(member_id self, post& out) : self_(self), out_(out) {}

  /// Null until the node has been in a cluster.
  const map_version& decided() const noexcept { return decided_; }
  /// Null until the node has accepted a value.
  const map_version& accepted() const noexcept { return accepted_; }
  cluster_id cluster() const noexcept;

  std::optional<member_id> leader() const noexcept { return leader_; }
  bool is_leader() const noexcept { return leader_ == self_; }

  /// Those whose majorities count now.
  member_list voters() const;
  bool is_quorum(const std::set<member_id>& nodes) const;

  /// Gives `map` a term and a version far past all that an earlier leader can have reached without
  /// this node hearing of it.
  cluster_map leapt(cluster_map map) const;

  /// Leads in the term of `map`, with that as the first proposal and with its voters alone. Only
  /// safe for a new cluster, or if a keeper has decided on it.
  void decree(cluster_map map);

  /// Asks the voters whether it could win, and then for their votes.
  void stand();
  void give_up_leader() noexcept { leader_.reset(); }

  /// Whether it leads, and its last proposal has been decided.
  bool can_propose() const noexcept { return is_leader() && decided_ == accepted_; }
  /// Requires that it can, and that `next` follows from the decided value.
  void propose(cluster_map next);

  /// The leader's sign of life.
  void beat();
  void beat(member_id only) const { send(only, wire::heartbeat{term_}); }

  /// Takes a value that is known to be decided.
  void learn(const cluster_map& map);

  void on(member_id from, const wire::ballot& ballot);
  void on(member_id from, const wire::vote& vote);
  void on(member_id from, const wire::proposal& proposal);
  void on(member_id from, const wire::decision& decision);
  void on(member_id from, const wire::heartbeat& beat);
  void on(member_id from, const wire::standing& standing);

  void send(member_id to, wire::control::content what) const;

private:
  struct campaign {
    detail::term term;
    bool is_trial;
    std::set<member_id> votes;
  };

  wire::rank rank() const noexcept;
  void call_election(bool is_trial);
  void count_votes();
  void enter(term later);
  /// False if the sender's term is over, which it is told.
  bool follow(member_id leader, term its_term);
  void answer(member_id to, bool answers_heartbeat = false) const;
  void publish(cluster_map map);
  void count_acceptances();

  member_id self_;
  post& out_;
  term term_{};
  std::optional<member_id> leader_;
  std::optional<campaign> campaign_;

  map_version accepted_;
  /// The voters of the last value that is known to be decided, as of the accepted one.
  member_list voters_before_;
  map_version decided_;
  /// For a leader: who has accepted its proposal.
  std::set<member_id> acceptors_;
};

} // namespace partita::detail
