#include "partita/cluster/membership/membership.hpp"

#include <fmt/format.h>

namespace partita::detail {
namespace {

using std::chrono::milliseconds;

/// Long enough for the members of a cluster that already exists to dial a seed that has restarted.
constexpr milliseconds listening_period{250};
/// How long a node that leaves waits for there to be a leader.
constexpr milliseconds election_patience{1000};

/// How long a leader gathers moves that are done, to grant many in one version.
constexpr milliseconds gathering_period{4};

/// Whether something may change just because a node has seen the map.
bool is_in_flux(const cluster_map& map) {
  bool has_absent_copy = false;
  const auto is_active = [](const node_record& node) { return node.presence == presence::active; };
  const auto may_vote = [](const node_record& node) { return node.who.role != role::client; };
  if (std::ranges::all_of(map.nodes, is_active)) {
    const auto fit = static_cast<std::size_t>(std::ranges::count_if(map.nodes, may_vote));
    return !map.has_keeper && map.voters.size() < (fit == 4 ? 3 : std::min(fit, limits::voters));
  }
  map.for_each_chain([&](chain_id, const chain& copies) {
    has_absent_copy |= !map.is_whole(copies) && !map.is_lost(copies);
  });
  return has_absent_copy || !map.has_moves();
}

} // namespace

membership::membership(setup given, post& out)
    : setup_(std::move(given)),
      seeds_hash_(hash_bytes(to_bytes(setup_.seeds))),
      dice_(setup_.seed),
      agreement_(setup_.self.id, out) {
  if (setup_.keeper != nullptr)
    custody_.emplace(setup_.self, *setup_.keeper, agreement_, setup_.failure_timeout);
  else if (setup_.seeds.empty())
    agreement_.decree(founding_map({&setup_.self, 1}));
}

void membership::on(const keeper::reading& reading) {
  custody::standpoint own{clock_, closed_, {}, heard_of_ ? heard_of_->id : cluster_id{}, {}};
  if (wants_in())
    own.joining = petition(true);
  if (!setup_.join_only)
    own.found = [this] { return founding_map({&setup_.self, 1}); };
  if (custody_)
    custody_->on(reading, own);
}

void membership::on(member_id from, const wire::control& message) {
  const auto own = agreement_.cluster();
  if (own != cluster_id{} && message.cluster != cluster_id{} && message.cluster != own)
    return; // clusters never merge
  // A node that knocks may be deaf, and is nobody's leader.
  if (std::holds_alternative<wire::knock>(message.what)) {
    if (agreement_.leader() == from)
      agreement_.give_up_leader();
    if (custody_ && former_leader_ == from) // it has lost its keeper, and not its life
      former_leader_ = {};
  } else if (!std::holds_alternative<wire::referral>(message.what) &&
             !std::holds_alternative<wire::ballot>(message.what)) {
    last_heard_[from] = clock_;
  }
  if (const auto* standing = std::get_if<wire::standing>(&message.what);
      standing != nullptr && agreement_.is_leader()) {
    auto& file = dossiers_[from];
    has_news_ |= file.seen < standing->decided && is_in_flux(*agreement_.accepted());
    file.seen = std::max(file.seen, standing->decided);
  }
  std::visit(
      [&](const auto& content) {
        if constexpr (requires { agreement_.on(from, content); })
          agreement_.on(from, content);
        else
          on(from, content);
      },
      message.what);
}

void membership::on(member_id from, const wire::knock& knock) {
  // A client that has outlived its cluster must not keep the seeds from founding another.
  if (setup_.self.role == role::client && knock.known == epoch{})
    return;
  if (const auto& map = agreement_.decided())
    agreement_.send(from, wire::referral{agreement_.is_leader(), knock.known < map->version
                                                                     ? std::optional{*map}
                                                                     : std::nullopt});
  else if (knock.pledge)
    pledges_[from] = *knock.pledge;
  else
    pledges_.erase(from);
}

void membership::on(member_id from, const wire::referral& referral) {
  if (referral.map && referral.map->has_keeper && !custody_ && setup_.self.role != role::client) {
    refusal_ = "the cluster is kept in etcd; give this node etcd in place of seeds";
    return;
  }
  if (referral.map && (agreement_.decided() || referral.map->find(self()) != nullptr))
    agreement_.learn(*referral.map);
  else if (referral.map && (!heard_of_ || heard_of_->version < referral.map->version))
    heard_of_ = referral.map;
  // It asks only a leader that it hears, so a link that works one way does not let it in and out.
  if (referral.is_leader && wants_in())
    agreement_.send(from, petition(true));
}

void membership::on_refused(const std::string& address, const std::string& why) {
  // Of two seeds that differ, the earlier waits for the later to be mended.
  (may_found() && address > setup_.self.address ? last_refusal_ : refusal_) = address + ": " + why;
}

void membership::on(member_id /*from*/, const wire::rejection& rejection) {
  refusal_ = rejection.reason;
}

void membership::on(member_id from, const wire::petition& petition) {
  if (!agreement_.is_leader())
    return;
  if (auto why = petition.joiner ? objection_to(petition, *agreement_.accepted()) : std::nullopt)
    return agreement_.send(from, wire::rejection{std::move(*why)});
  auto& file = dossiers_[from];
  file.is_suspected = file.is_suspected && !petition.joiner;
  take_in(file, petition);
}

void membership::take_in(dossier& file, wire::petition latest) {
  const auto& before = file.petition;
  const bool is_urgent = latest.joiner || latest.is_leaving != before.is_leaving ||
                         !latest.maps.empty() || !latest.to_destroy.empty() ||
                         !latest.resets.empty();
  (is_urgent ? has_news_ : has_finished_moves_) |= !latest.is_empty();
  file.petition = std::move(latest);
}

void membership::on_link_up(member_id peer) {
  links_.insert(peer);
  closed_.erase(peer);
  last_heard_[peer] = clock_;
  if (!has_leader())
    knock_at(peer);
  else if (custody_ && agreement_.is_leader() && agreement_.decided()->is_present(peer))
    agreement_.beat(peer); // it had no link when this node took over
}

void membership::on_link_down(member_id peer) {
  links_.erase(peer);
  last_closed_ = clock_;
  pledges_.erase(peer);
  last_heard_.erase(peer);
  if (const auto& map = agreement_.accepted(); map && map->find(peer) != nullptr)
    closed_.insert(peer);
  if (agreement_.leader() == peer)
    agreement_.give_up_leader();
  else if (agreement_.is_leader())
    watch_followers();
}

void membership::on_alarm() {
  clock_ += std::exchange(alarm_, std::nullopt).value_or(milliseconds{});
  const auto leader = agreement_.leader();
  if (leader == self()) {
    has_news_ |= std::exchange(has_finished_moves_, false);
    if (clock_ - last_beat_ >= heartbeat_period) {
      last_beat_ = clock_;
      agreement_.beat();
      watch_followers();
    }
  } else if (leader && clock_ - last_heard_[*leader] > setup_.failure_timeout) {
    agreement_.give_up_leader();
  } else if (leader) {
    has_new_wishes_ |= !wishes_.is_empty();
  } else if (custody_) {
    custody_->stand();
  } else {
    agreement_.stand();
  }
  if (!agreement_.is_leader() && (!has_leader() || !is_in()) &&
      clock_ - last_knock_ >= knock_period()) {
    last_knock_ = clock_;
    for (const auto peer : links_)
      knock_at(peer);
  }
}

void membership::recover() {
  auto map = agreement_.leapt(led_by(*agreement_.accepted(), setup_.self));
  for (const auto& node : map.nodes)
    if (node.who.id != self() && !links_.contains(node.who.id))
      closed_.insert(node.who.id);
  if (custody_)
    custody_->propose(std::move(map));
  else
    agreement_.decree(std::move(map));
}

membership::orders membership::proceed() {
  found_if_pledged();
  if (agreement_.decided() && (has_new_wishes_ || agreement_.decided() != known_map_))
    drop_granted_wishes(*(known_map_ = agreement_.decided()));
  const bool has_new_leader =
      std::exchange(known_leader_, agreement_.leader()) != agreement_.leader();
  if (has_new_leader) {
    dossiers_.clear();
    last_led_ = clock_;
    has_new_wishes_ |= !wishes_.is_empty();
    if (!has_leader()) // at once, as those who know where the cluster has gone may be leaving too
      for (const auto peer : links_)
        knock_at(peer);
    if (agreement_.is_leader()) {
      // It has had no reason to hear from anyone but the leader before it.
      std::erase_if(last_heard_, [&](const auto& each) { return each.first != former_leader_; });
      has_news_ = true;
      watch_followers();
    }
  }
  if (known_leader_)
    former_leader_ = *known_leader_;
  if (agreement_.is_leader())
    lead();
  else if (known_leader_ && std::exchange(has_new_wishes_, false))
    agreement_.send(*known_leader_, wishes_);

  return {agreement_.decided(), addresses(), next_alarm()};
}

std::optional<milliseconds> membership::next_alarm() {
  auto period = heartbeat_period;
  if (agreement_.is_leader() && agreement_.accepted()->has_moves())
    period = gathering_period;
  else if (agreement_.is_leader() && agreement_.accepted()->nodes.size() == 1)
    return std::nullopt;
  if (alarm_ && (*alarm_ != heartbeat_period || (has_leader() && period == heartbeat_period)))
    return std::nullopt;
  if (has_leader())
    return alarm_ = period;
  // Candidates start at different times, and more slowly the longer that nobody wins.
  const auto spread = std::clamp((clock_ - last_led_) / 2, milliseconds{10}, heartbeat_period / 2);
  return alarm_ = milliseconds{1 + dice_.roll() % static_cast<std::uint64_t>(spread.count())};
}

bool membership::has_left() const {
  // A proposal may be about to let it back in, with a vote.
  return wishes_.is_leaving && !is_in() && !wants_in() &&
         !agreement_.accepted()->is_present(self());
}

bool membership::may_stop() const {
  if (has_left())
    return true;
  auto reached = links_;
  reached.insert(self());
  const bool are_voters_gone = !agreement_.is_quorum(reached) &&
                               clock_ - std::max(last_led_, last_closed_) > election_patience;
  return is_stranded() || (!has_leader() && are_voters_gone);
}

std::string membership::hindrance() const {
  if (custody_)
    return custody_->hindrance();
  if (agreement_.accepted() || heard_of_) {
    const auto map =
        agreement_.accepted() ? *agreement_.accepted() : heard_of_.value_or(cluster_map{});
    std::vector<std::string> voters;
    voters.reserve(map.voters.size());
    for (const auto who : map.voters)
      voters.push_back(map.name_of(who));
    return fmt::format("its cluster has no leader that it reaches. The voters are {}; if most of "
                       "them are gone for good, recover the majority on a survivor, or stop all",
                       fmt::join(voters, ", "));
  }
  if (last_refusal_)
    return *last_refusal_;
  auto missing = setup_.seeds;
  std::erase(missing, setup_.self.address);
  for (const auto& [who, pledge] : pledges_) {
    if (pledge.seeds != seeds_hash_)
      return to_string(pledge.who) + " has another list of seeds";
    std::erase(missing, pledge.who.address);
  }
  if (missing.empty())
    return "no cluster was found, and its seeds cannot found one: none may be join_only, and one "
           "must be a member";
  return fmt::format(
      "no cluster was found. The seeds at {} are down, or join_only, or have stopped "
      "because their settings differ",
      fmt::join(missing, ", "));
}

bool membership::is_in() const noexcept {
  return agreement_.decided() && agreement_.decided()->is_present(self());
}

bool membership::wants_in() const {
  const auto& map = agreement_.decided();
  if (is_in() || !wishes_.is_leaving || !map)
    return !is_in();
  // One that was voted out on its way out may have its vote, or a last copy, to hand over.
  bool is_needed = has(map->voters, self());
  map->for_each_chain(
      [&](chain_id, const chain& copies) { is_needed |= has(copies.members, self()); });
  return is_needed && std::ranges::any_of(map->nodes, &node_record::takes_copies);
}

wire::petition membership::petition(bool to_join) const {
  auto all = wishes_;
  if (to_join) {
    all.joiner = setup_.self;
    all.types = setup_.types;
  }
  return all;
}

bool membership::may_found() const noexcept {
  return !setup_.join_only && !heard_of_ && agreement_.cluster() == cluster_id{} &&
         std::ranges::binary_search(setup_.seeds, setup_.self.address);
}

milliseconds membership::knock_period() const noexcept {
  return has_leader() ? heartbeat_period
                      : std::clamp((clock_ - last_led_) / 4, milliseconds{20}, election_patience);
}

void membership::knock_at(member_id peer) const {
  wire::knock knock;
  if (const auto& map = agreement_.decided())
    knock.known = map->version;
  else if (heard_of_)
    knock.known = heard_of_->version;
  if (may_found())
    knock.pledge = {setup_.self, seeds_hash_};
  agreement_.send(peer, std::move(knock));
}

cluster_map membership::founding_map(std::span<const member> founders) {
  return agreement_.leapt(first_map(cluster_id{dice_.roll() | 1U}, founders, setup_.partitions));
}

void membership::found_if_pledged() {
  if (!may_found() || setup_.self.address != setup_.seeds.front() || clock_ < listening_period)
    return;
  std::vector founders{setup_.self};
  for (const auto& seed : std::span{setup_.seeds}.subspan(1)) {
    const auto found = std::ranges::find_if(pledges_, [&](const auto& each) {
      return each.second.who.address == seed && each.second.seeds == seeds_hash_;
    });
    if (found == pledges_.end())
      return;
    founders.push_back(found->second.who);
  }
  if (std::ranges::contains(founders, partita::role::member, &member::role))
    agreement_.decree(founding_map(founders));
}

void membership::watch_followers() {
  std::set alive{self()};
  member_list suspects;
  for (const auto& node : agreement_.accepted()->nodes) {
    const auto who = node.who.id;
    const auto silence = clock_ - last_heard_.try_emplace(who, clock_).first->second;
    if (who == self() || (!closed_.contains(who) && silence <= setup_.failure_timeout))
      alive.insert(who);
    else if (node.is_present())
      suspects.push_back(who);
  }
  // A voter that has just left the map is not among its nodes.
  for (const auto voter : agreement_.voters())
    if (agreement_.accepted()->find(voter) == nullptr && links_.contains(voter))
      alive.insert(voter);
  if (!agreement_.is_quorum(alive))
    return agreement_.give_up_leader();
  if (custody_ && is_cut_off(suspects))
    return;
  for (const auto who : suspects) {
    dossiers_[who] = {.petition = {}, .seen = {}, .is_suspected = true};
    has_news_ = true;
  }
}

bool membership::is_cut_off(const member_list& suspects) {
  member_list silent;
  std::size_t heard = 0;
  for (const auto& who : agreement_.decided()->members()) {
    if (!has(suspects, who.id))
      ++heard;
    else if (!closed_.contains(who.id))
      silent.push_back(who.id);
  }
  return custody_ && custody_->yields(silent, heard);
}

void membership::lead() {
  if (!agreement_.can_propose() || (custody_ && custody_->is_writing()))
    return;
  const auto map = agreement_.decided();
  auto& own = dossiers_[self()];
  has_news_ |= std::exchange(own.seen, map->version) != map->version && is_in_flux(*map);
  if (std::exchange(has_new_wishes_, false) || has_news_ || !is_in())
    take_in(own, petition(wants_in()));
  if (!std::exchange(has_news_, false))
    return;
  has_finished_moves_ = false;
  auto next = next_map(*map, self(), dossiers_);
  // A wish to join or to reset holds only for the moment. Who has gone is forgotten.
  std::erase_if(dossiers_,
                [&](auto& each) { return !(next ? *next : *map).is_present(each.first); });
  for (auto& each : dossiers_) {
    each.second.petition.joiner.reset();
    each.second.petition.resets.clear();
  }
  if (next && custody_)
    custody_->propose(std::move(*next));
  else if (next)
    agreement_.propose(std::move(*next));
}

void membership::drop_granted_wishes(const cluster_map& map) {
  std::erase_if(wishes_.maps, [&](const map_definition& wanted) {
    return map.find_map(wanted.name) != nullptr || map.maps.size() >= limits::maps;
  });
  has_new_wishes_ |= !wishes_.maps.empty() && wishes_.known < map.map_destroyed;
  wishes_.known = map.version;
  std::erase_if(wishes_.to_destroy, [&](map_id id) { return !map.maps.contains(id); });
  const auto is_past = [&](const wire::chain_at& which) {
    return map.find(which.chain)->epoch != which.epoch;
  };
  std::erase_if(wishes_.handed_over, is_past);
  std::erase_if(wishes_.resets, [&](const wire::chain_at& which) {
    return is_past(which) || !map.is_lost(*map.find(which.chain));
  });
  const auto is_stranger = [&](member_id who) {
    return map.find(who) == nullptr && !links_.contains(who) &&
           (!agreement_.accepted() || agreement_.accepted()->find(who) == nullptr);
  };
  std::erase_if(closed_, is_stranger);
  if (last_heard_.size() > 2 * (map.nodes.size() + links_.size()))
    std::erase_if(last_heard_, [&](const auto& each) { return is_stranger(each.first); });
}

std::set<std::string> membership::addresses() const {
  std::set all(setup_.seeds.begin(), setup_.seeds.end());
  const auto voters = agreement_.voters();
  for (const auto* map : {agreement_.decided().get(), agreement_.accepted().get(),
                          heard_of_ && !agreement_.decided() ? &*heard_of_ : nullptr}) {
    for (const auto& node :
         map != nullptr ? std::span{map->nodes} : std::span<const node_record>{}) {
      // With no leader, any node may know where the cluster has gone.
      const bool is_lost = !has_leader() && clock_ - last_led_ > election_patience / 2;
      if (is_lost || has(map->voters, node.who.id) || has(voters, node.who.id))
        all.insert(node.who.address);
    }
  }
  if (custody_ && !has_leader())
    std::ranges::copy(custody_->addresses(), std::inserter(all, all.end()));
  all.erase(setup_.self.address);
  all.erase("");
  return all;
}

} // namespace partita::detail
