#include "partita/cluster/membership/agreement.hpp"

namespace partita::detail {
namespace {

bool is_majority(const std::set<member_id>& nodes, const member_list& voters) {
  const auto count =
      std::ranges::count_if(voters, [&](member_id who) { return nodes.contains(who); });
  return 2 * count > std::ssize(voters);
}

wire::rank rank_of(const cluster_map& map) {
  return {map.term, map.version};
}

} // namespace

cluster_id agreement::cluster() const noexcept {
  const auto& known = decided_ ? decided_ : accepted_;
  return known ? known->id : cluster_id{};
}

member_list agreement::voters() const {
  auto all = voters_before_;
  if (accepted_)
    std::ranges::copy_if(accepted_->voters, std::back_inserter(all),
                         [&](member_id who) { return !has(voters_before_, who); });
  return all;
}

bool agreement::is_quorum(const std::set<member_id>& nodes) const {
  return accepted_ && is_majority(nodes, accepted_->voters) && is_majority(nodes, voters_before_);
}

cluster_map agreement::leapt(cluster_map map) const {
  const std::uint64_t leap = cluster() == cluster_id{} ? 1 : std::uint64_t{1} << 32U;
  map.term = term{std::to_underlying(term_) + leap};
  map.version = epoch{std::to_underlying(map.version) + leap - 1};
  return map;
}

void agreement::decree(cluster_map map) {
  enter(map.term);
  leader_ = self_;
  voters_before_ = map.voters;
  publish(std::move(map));
}

void agreement::stand() {
  if (!leader_ && has(voters(), self_))
    call_election(true);
}

void agreement::propose(cluster_map next) {
  publish(std::move(next));
}

void agreement::beat() {
  // A voter that the proposal drops from the map is still needed to decide it.
  auto audience = voters();
  for (const auto& node : accepted_->nodes)
    if (node.is_present() && !has(audience, node.who.id))
      audience.push_back(node.who.id);
  for (const auto who : audience)
    if (who != self_)
      beat(who);
}

void agreement::learn(const cluster_map& map) {
  if (decided_ && map.version <= decided_->version)
    return;
  decided_ = std::make_shared<const cluster_map>(map);
  if (map.term > term_)
    enter(map.term);
  // Every later leader has it, so accepting it breaks no vote that has been given.
  if (rank_of(map) >= rank()) {
    accepted_ = decided_;
    voters_before_ = map.voters;
  }
}

void agreement::on(member_id from, const wire::ballot& ballot) {
  if (ballot.term <= term_)
    return answer(from);
  // A node that hears from a leader keeps to it, so that one bad link cannot unseat that.
  if (ballot.accepted < rank() || (ballot.is_trial && leader_))
    return;
  if (!ballot.is_trial)
    enter(ballot.term);
  send(from, wire::vote{ballot.term, ballot.is_trial});
}

void agreement::on(member_id from, const wire::vote& vote) {
  if (campaign_ && campaign_->term == vote.term && campaign_->is_trial == vote.is_trial) {
    campaign_->votes.insert(from);
    count_votes();
  }
}

void agreement::on(member_id from, const wire::proposal& proposal) {
  if (!follow(from, proposal.map.term))
    return;
  if (rank_of(proposal.map) > rank()) {
    accepted_ = std::make_shared<const cluster_map>(proposal.map);
    voters_before_ = proposal.voters_before;
  }
  answer(from);
}

void agreement::on(member_id from, const wire::decision& decision) {
  learn(decision.map);
  if (follow(from, decision.map.term))
    answer(from);
}

void agreement::on(member_id from, const wire::heartbeat& beat) {
  if (follow(from, beat.term))
    answer(from, true);
}

void agreement::on(member_id from, const wire::standing& standing) {
  if (standing.term > term_)
    return enter(standing.term);
  if (!is_leader() || standing.term != term_)
    return;
  if (standing.accepted == rank() && !can_propose()) {
    acceptors_.insert(from);
    count_acceptances();
  } else if (standing.answers_heartbeat) { // a message may have been lost
    if (can_propose() && standing.decided < decided_->version)
      send(from, wire::decision{*decided_});
    else if (!can_propose() && has(voters(), from))
      send(from, wire::proposal{voters_before_, *accepted_});
  }
}

void agreement::send(member_id to, wire::control::content what) const {
  out_.send(to, wire::control{cluster(), std::move(what)});
}

wire::rank agreement::rank() const noexcept {
  return accepted_ ? rank_of(*accepted_) : wire::rank{};
}

void agreement::call_election(bool is_trial) {
  const auto next = successor(term_);
  if (!is_trial)
    enter(next);
  campaign_ = {next, is_trial, {self_}};
  for (const auto voter : voters())
    if (voter != self_)
      send(voter, wire::ballot{next, is_trial, rank()});
  count_votes();
}

void agreement::count_votes() {
  if (!campaign_ || !is_quorum(campaign_->votes))
    return;
  if (campaign_->is_trial)
    return call_election(false);
  campaign_.reset();
  leader_ = self_;
  // What it has accepted may have been decided, so that must be decided before anything else.
  auto same = *accepted_;
  same.version = successor(same.version);
  publish(std::move(same));
}

void agreement::enter(term later) {
  term_ = later;
  leader_.reset();
  campaign_.reset();
}

bool agreement::follow(member_id leader, term its_term) {
  if (its_term < term_)
    return answer(leader), false;
  enter(its_term);
  leader_ = leader;
  return true;
}

void agreement::answer(member_id to, bool answers_heartbeat) const {
  send(to,
       wire::standing{term_, rank(), decided_ ? decided_->version : epoch{}, answers_heartbeat});
}

void agreement::publish(cluster_map map) {
  map.term = term_;
  accepted_ = std::make_shared<const cluster_map>(std::move(map));
  acceptors_ = {self_};
  const wire::message proposal =
      wire::control{cluster(), wire::proposal{voters_before_, *accepted_}};
  for (const auto voter : voters())
    if (voter != self_)
      out_.send(voter, proposal);
  count_acceptances();
}

void agreement::count_acceptances() {
  if (!is_quorum(acceptors_))
    return;
  // Those that it leaves out are told too.
  std::set<member_id> audience;
  for (const auto& map : {decided_, accepted_})
    for (const auto& node : map ? std::span{map->nodes} : std::span<const node_record>{})
      if (node.who.id != self_ && (node.is_present() || has(map->voters, node.who.id)))
        audience.insert(node.who.id);
  decided_ = accepted_;
  voters_before_ = decided_->voters;
  const wire::message decision = wire::control{cluster(), wire::decision{*decided_}};
  for (const auto who : audience)
    out_.send(who, decision);
}

} // namespace partita::detail
