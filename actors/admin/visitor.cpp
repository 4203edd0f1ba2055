#include "partita/actors/admin/visitor.hpp"

#include "partita/actors/net/etcd.hpp"
#include "partita/actors/net/tcp_mesh.hpp"

#include <fmt/format.h>

namespace partita::detail {

std::vector<member> survey::silent() const {
  std::vector<member> found;
  for (const auto& node : map ? std::span{map->nodes} : std::span<const node_record>{})
    if (node.is_present() && !node.who.address.empty() && !answers.contains(node.who.id))
      found.push_back(node.who);
  return found;
}

std::optional<member_id> survey::leader() const {
  for (const auto& [who, answer] : answers)
    if (map && map->is_present(who) && answer.leader == who)
      return who;
  return std::nullopt;
}

visitor::visitor(config settings) : timeout_(settings.join_timeout) {
  settings.partitions = 0;
  const auto tcp = open_tcp(settings, member_id{make_system_timekeeper()->random() | 1U}, {});
  seeds_.insert(tcp.seeds.begin(), tcp.seeds.end());
  links_ = tcp.control;
  if (settings.cluster_name.empty())
    settings.cluster_name = config{}.cluster_name;
  if (!settings.etcd.empty())
    etcd_ = open_etcd(settings, {});
  dial();
  links_->start(*this);
  if (etcd_)
    etcd_->watch([this](const keeper::reading& reading) { on(reading); });
}

visitor::~visitor() {
  if (etcd_)
    etcd_->stop();
  links_->stop();
}

survey visitor::ask_all() {
  std::unique_lock lock{mutex_};
  latest_.answers.clear();
  ++number_;
  for (const auto who : linked_)
    links_->send(who, wire::inquiry{number_});
  answered_.wait_for(lock, timeout_, [&] { return !latest_.answers.empty() || refusal_; });
  if (latest_.answers.empty() && !refusal_)
    throw error{errc::member_lost,
                etcd_ ? "no member answers: " + etcd_trouble_
                      : fmt::format("no node answers at {}", fmt::join(seeds_, ", "))};
  const auto has_answered = [&](const auto& each) { return latest_.answers.contains(each.first); };
  answered_.wait_for(lock, std::min(timeout_, std::chrono::milliseconds{1000}), [&] {
    return refusal_ ||
           (latest_.map && latest_.silent().empty() && std::ranges::all_of(listed_, has_answered));
  });
  if (auto refusal = std::exchange(refusal_, {}))
    throw error{*refusal};
  return latest_;
}

void visitor::order_recovery(member_id who) {
  links_->send(who, wire::inquiry{0, true});
}

void visitor::on_frames(member_id from, std::span<const std::string_view> payloads) {
  const std::scoped_lock lock{mutex_};
  for (const auto payload : payloads) {
    auto message = wire::read_message(payload);
    auto* answer = std::get_if<wire::bulletin>(&message);
    if (answer == nullptr) // a node with no leader knocks at every link
      continue;
    if (answer->refusal)
      refusal_ = answer->refusal;
    const auto& map = answer->map;
    if (map && latest_.map && map->id != latest_.map->id) {
      refusal_ = {errc::join_failed,
                  fmt::format("{} and {} belong to two clusters; stop the members of the one that "
                              "is not wanted, or name a member of one with --seeds",
                              to_string(answer->who),
                              latest_.map->name_of(latest_.map->voters.front()))};
    } else if (map && (!latest_.map || map->version > latest_.map->version)) {
      latest_.map = std::make_shared<const cluster_map>(*map);
      dial();
    }
    if (answer->number == number_)
      latest_.answers[from] = std::move(*answer);
  }
  answered_.notify_all();
}

void visitor::on_link_up(member_id peer) {
  const std::scoped_lock lock{mutex_};
  linked_.insert(peer);
  links_->send(peer, wire::inquiry{number_});
}

void visitor::on_link_down(member_id peer) {
  const std::scoped_lock lock{mutex_};
  linked_.erase(peer);
  dial();
}

void visitor::on_refused(const std::string& address, const std::string& why) {
  const std::scoped_lock lock{mutex_};
  if (!latest_.map)
    refusal_ = {errc::join_failed, address + ": " + why};
  answered_.notify_all();
}

void visitor::on(const keeper::reading& reading) {
  const std::scoped_lock lock{mutex_};
  etcd_trouble_ = reading.failure ? "etcd cannot be used: " + *reading.failure
                                  : fmt::format("etcd lists {} for a cluster of that name",
                                                reading.living.size());
  listed_ = reading.living;
  for (const auto& each : reading.living)
    seeds_.insert(each.second);
  dial();
}

void visitor::dial() {
  auto wanted = latest_.map && !linked_.empty() ? std::set<std::string>{} : seeds_;
  if (latest_.map)
    for (const auto& node : latest_.map->nodes)
      if (!node.who.address.empty() && !linked_.contains(node.who.id))
        wanted.insert(node.who.address);
  for (const auto& [who, address] : listed_)
    if (!linked_.contains(who))
      wanted.insert(address);
  links_->dial(wanted);
}

} // namespace partita::detail
