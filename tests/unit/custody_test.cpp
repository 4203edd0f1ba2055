#include "../support/catch.hpp"

#include <partita/cluster/membership/membership.hpp>
#include <partita/messages/stored_map.hpp>

#include <boost/algorithm/hex.hpp>

#include <deque>
#include <random>

namespace test::kept {
namespace {

using namespace partita;
using namespace partita::detail;
using std::chrono::milliseconds;

constexpr milliseconds beat{5};
constexpr milliseconds failure_timeout{2000};

/// Memberships around a keeper, in virtual time.
class world {
public:
  /// A member's process, with its links and its session.
  struct host final : post, keeper {
    host(world& around, member who)
        : outside(around),
          self(std::move(who)),
          own({self, {}, false, 3, failure_timeout, {}, around.random(), this}, *this) {}

    void send(member_id to, const wire::message& what) override {
      if (links.contains(to))
        outside.hosts_.at(to).inbox.emplace_back(self.id, std::get<wire::control>(what));
    }
    void watch(std::function<void(const reading&)> /*watcher*/) override {}
    void read() override { is_reading = true; }
    void compare_and_set(std::uint64_t at, map_version next) override {
      write = {at, std::move(next)};
    }
    void stop() override {}

    world& outside;
    member self;
    std::set<member_id> links;
    std::deque<std::pair<member_id, wire::control>> inbox;
    bool is_reading = true;
    std::pair<std::uint64_t, map_version> write;
    std::optional<milliseconds> alarm, last_pulse;
    /// Only hosts on one side hear each other.
    int side = 0;
    bool reaches_keeper = true;
    bool is_alive = true;
    membership own;
    membership::orders standing;
  };

  explicit world(unsigned seed, int members) : random(seed) {
    while (std::cmp_less(hosts_.size(), members))
      start();
    pass(3s);
  }

  host& start() {
    const member_id id{hosts_.size() + 1};
    auto& made =
        hosts_.try_emplace(id, *this, member{id, 0, std::to_string(hosts_.size())}).first->second;
    proceed(made);
    return made;
  }

  void kill(host& victim) {
    victim.is_alive = false;
    for (const auto peer : std::exchange(victim.links, {})) {
      auto& other = hosts_.at(peer);
      other.links.erase(victim.self.id);
      other.own.on_link_down(victim.self.id);
      proceed(other);
    }
  }

  void pass(milliseconds span) {
    for (const auto end = now_ + span; now_ < end; now_ += beat)
      for (auto* each : living())
        if (random() % 4 != 0)
          run(*each);
  }

  std::vector<host*> living() {
    std::vector<host*> all;
    for (auto& each : hosts_)
      if (each.second.is_alive)
        all.push_back(&each.second);
    return all;
  }

  void lose_map() {
    held = nullptr;
    history_.insert("nothing"); // which is a revision too
  }

  host& leader() { return hosts_.at(held->voters.front()); }

  /// Whether all who live are the cluster's members, and follow one leader.
  bool is_whole() {
    return held && held->members().size() == living().size() &&
           std::ranges::all_of(living(), [&](const host* each) {
             return held->is_present(each->self.id) && each->own.leader() == leader().self.id;
           });
  }

  std::mt19937 random;
  map_version held;
  /// One answer in so many is lost.
  unsigned flakiness = 1'000'000;

private:
  void run(host& each) {
    dial(each);
    for (auto& [from, message] : std::exchange(each.inbox, {})) {
      if (hosts_.at(from).side == each.side && each.links.contains(from))
        each.own.on(from, message);
      proceed(each);
    }
    if (each.alarm && *each.alarm <= now_) {
      each.alarm.reset();
      each.own.on_alarm();
      proceed(each);
    }
    if (each.is_reading || each.write.second || now_ - each.last_pulse.value_or(0s) >= 500ms)
      serve(each);
  }

  void dial(host& each) {
    for (auto* other : living()) {
      if (other->side != each.side || !each.standing.addresses.contains(other->self.address) ||
          !each.links.insert(other->self.id).second)
        continue;
      other->links.insert(each.self.id);
      for (const auto& [end, peer] : {std::pair{&each, other}, {other, &each}}) {
        end->own.on_link_up(peer->self.id);
        proceed(*end);
      }
    }
  }

  void serve(host& each) {
    const auto [at, next] = std::exchange(each.write, {});
    each.is_reading = false;
    const bool is_written = each.reaches_keeper && next && at == history_.size();
    if (is_written) {
      REQUIRE((!held || held->id != next->id || held->version < next->version));
      history_.insert(to_stored(*(held = next)));
    }
    keeper::reading made{{}, next != nullptr, is_written, held, history_.size(), {}};
    if (each.reaches_keeper)
      each.last_pulse = now_;
    for (const auto& [id, other] : hosts_)
      if (other.last_pulse && now_ - *other.last_pulse < failure_timeout)
        made.living.emplace(id, other.self.address);
    if (!each.reaches_keeper || random() % flakiness == 0)
      made = {"no answer", next != nullptr, false, {}, 0, {}};
    each.own.on(made);
    proceed(each);
  }

  void proceed(host& each) {
    for (;;) {
      const auto before = each.standing.map;
      each.standing = each.own.proceed();
      if (each.standing.alarm)
        each.alarm = now_ + *each.standing.alarm;
      if (before == each.standing.map)
        return;
      if (!history_.contains(to_stored(*each.standing.map)))
        FAIL("a node has a map that the keeper never had");
      if (before && before->version > each.standing.map->version)
        FAIL("a node has gone back to an earlier map");
    }
  }

  std::map<member_id, host> hosts_;
  std::set<std::string> history_;
  milliseconds now_{};
};

TEST_CASE("under a keeper, nodes have only its maps, and come together after any faults") {
  const auto seed = GENERATE(range(0U, 25U));
  CAPTURE(seed);
  world sim{seed, 2 + static_cast<int>(seed % 3)};
  REQUIRE(sim.is_whole());
  const auto cluster = sim.held->id;
  sim.flakiness = 5;
  for (int faults = 0; faults < 8; ++faults) {
    auto& victim = *sim.living().at(sim.random() % sim.living().size());
    const auto kind = sim.random() % 4;
    if (kind == 0)
      sim.kill(victim), sim.start();
    victim.side ^= kind == 1 ? 1 : 0;
    victim.reaches_keeper = victim.reaches_keeper != (kind == 2);
    sim.pass(milliseconds{sim.random() % 3000});
  }
  sim.flakiness = 1'000'000;
  for (auto* each : sim.living()) {
    each->side = 0;
    each->reaches_keeper = true;
  }
  sim.pass(12s);
  CHECK(sim.is_whole());
  CHECK(sim.held->id == cluster);
}

TEST_CASE("under a keeper, it is the member that is cut off that goes, even if it leads") {
  world sim{1, 4};
  const bool is_leader = GENERATE(true, false);
  const auto all = sim.living();
  auto& follower = all.front() == &sim.leader() ? *all.back() : *all.front();
  auto& victim = is_leader ? sim.leader() : follower;
  victim.side = 1;
  sim.pass(15s);
  CHECK(sim.held->members().size() == 3);
  CHECK_FALSE(sim.held->is_present(victim.self.id));
}

TEST_CASE("nobody is voted out because the keeper was away") {
  const auto seed = GENERATE(range(0U, 10U));
  world sim{seed, 3};
  const auto before = sim.held;
  for (const bool is_there : {false, true}) {
    for (auto* each : sim.living())
      each->reaches_keeper = is_there;
    sim.pass(6s);
  }
  CHECK(sim.is_whole());
  for (const auto& node : before->nodes)
    CHECK(sim.held->is_registered(node.who.id, node.since));
}

TEST_CASE("a keeper that has lost the map gets it back only when a member recovers") {
  world sim{1, 2};
  const auto cluster = sim.held->id;
  sim.lose_map();
  auto& first = *sim.living().front();
  sim.start();
  sim.pass(5s);
  CHECK(sim.held == nullptr);
  CHECK(mentions(first.own.hindrance(), "lost its data"));
  first.own.recover();
  sim.pass(3s);
  CHECK(sim.is_whole());
  CHECK(sim.held->id == cluster);
}

TEST_CASE("a map that was stored in the first format is read whole") {
  const auto stored = boost::algorithm::unhex(std::string{
      "70617274697461206D617020310A0009000000000000000200000000000000000000000000000001000007000000"
      "0000000000000000000000000E3132372E302E302E313A35373031056669727374017A0000010000000000000001"
      "0700000000000000012F886CB6B5B7EDF40008636F756E746572730500000000000000117374643A3A737472696E"
      "672C206C6F6E67000100000001000000000000000000000000000000000000000000000000000000000000400000"
      "00000000000000000000000000000000000000000000000000000000000002000000000000000000000000000000"
      "01010000000200010700000000000000000100000000000000010000000000000000010700000000000000000100"
      "000000000000010000000000000001"});
  const auto map = from_stored(stored);
  CHECK(map.members().at(0).name == "first");
  CHECK(map.find_map("counters")->second.options.backups == 1);
  CHECK(map.partitions() == 2);
  CHECK(map.has_keeper);
  CHECK(to_stored(map) == stored);
  check_error(error_of([] { return from_stored("partita map 2\n"); }), errc::serialization_failed,
              {"format"});
}

} // namespace
} // namespace test::kept
