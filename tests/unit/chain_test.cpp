// The replication protocol, on a network whose every delivery the test makes.

#include "../support/catch.hpp"

#include <partita/actors/calls/home_book.hpp>
#include <partita/cluster/replication/partition.hpp>
#include <partita/cluster/store/typed_store.hpp>
#include <partita/processors/builtins.hpp>

#include <random>

using namespace partita;
using namespace partita::detail;
using namespace test;

namespace {

using cell = entry<int, std::int64_t>;

struct increment {
  std::int64_t operator()(cell& e) const {
    e.set(e.exists() ? e.value() + 1 : 1);
    return e.value();
  }
};

/// Does something else each time that it runs.
template <int Variety>
struct erratic {
  void operator()(cell& e) const {
    static dice chance{Variety};
    const auto roll = static_cast<std::int64_t>(chance.roll() % 1000);
    if (roll % 4 == 0)
      e.remove();
    else if (roll % 4 != 1)
      e.set(roll);
    if (roll % 7 == 0)
      throw std::runtime_error{"bad luck"};
  }
};

struct stamp_it {
  void operator()(cell& e) const {
    e.set(e.now().time_since_epoch().count() ^ static_cast<std::int64_t>(e.random() % 16));
  }
};

constexpr member_id caller{99};

/// One partition with a primary, member 0, and two backups.
class three_copies {
public:
  three_copies() {
    const member_list holders{member_id{0}, member_id{1}, member_id{2}};
    cluster_map map;
    map.version = epoch;
    map.nodes.push_back({{caller, 0, ""}, presence::active, epoch});
    map.chains[id.family].push_back({holders, {}, epoch, epoch});
    map.chains[{}] = map.chains[id.family];
    map.maps[map_of(0)] = {
        "cells", typed_store<int, std::int64_t>::type().id(), "", {.backups = 2}};
    map_ = std::make_shared<const cluster_map>(map);
    for (const auto who : holders)
      members_.emplace_back(*this, who).copies.primary_for(id.family);
  }

  /// Makes the next call, or an earlier one again.
  template <class P>
  void call(int key, P /*empty*/ = {}, std::optional<std::uint64_t> number = {}) {
    submit<P>(wire::shape::key, to_bytes(key) + to_bytes(P{}), number);
  }

  template <class P>
  void scan() {
    submit<P>(wire::shape::scan, to_bytes(P{}) + to_bytes(std::optional<type_id>{}), {});
  }

  /// Delivers the oldest message from one member to another. False if there is none.
  bool deliver(std::uint64_t from, std::uint64_t to) {
    auto& queue = links_[{member_id{from}, member_id{to}}];
    if (queue.empty())
      return false;
    const auto bytes = std::move(queue.front());
    queue.pop_front();
    members_.at(to).copies.handle(wire::read_message(bytes));
    return true;
  }

  void settle() {
    while (deliver(0, 1) || deliver(1, 2) || deliver(0, 2) || deliver(1, 0) || deliver(2, 0) ||
           deliver(2, 1)) {
    }
  }

  const replica& copy(std::size_t index) { return *members_.at(index).copies.recent(id.family); }

  std::map<std::string, std::string> contents(std::size_t index) {
    const auto& stores = copy(index).stores.all();
    return stores.empty() ? std::map<std::string, std::string>{}
                          : stores.begin()->second.entries->contents();
  }

  static constexpr chain_id id{0, {2, 0}};
  std::vector<std::pair<wire::verdict, std::string>> answers;
  std::set<call_number> answered;
  call_number floor{};
  detail::epoch epoch{1};
  timestamp clock;
  int divergences = 0;

private:
  struct host final : replica_host {
    host(three_copies& whole, member_id own) : owner(whole), id(own) {}

    void send(member_id to, const wire::message& what) override {
      if (const auto* reply = std::get_if<wire::reply>(&what)) {
        owner.answers.emplace_back(reply->answer.verdict, reply->answer.bytes.bytes);
        owner.answered.insert(reply->number);
      } else {
        owner.links_[{id, to}].push_back(to_bytes(what));
      }
    }
    member_id self() const noexcept override { return id; }
    map_version map() const override { return owner.map_; }
    detail::epoch latest_epoch() const noexcept override { return owner.map_->version; }
    void hand_over(wire::chain_at /*which*/) override { FAIL("the chain has no target"); }
    const catalog& types() const noexcept override { return owner.types_; }
    bool is_linked_to(member_id /*peer*/) const override { return true; }
    bool has_room_for(member_id /*peer*/) const noexcept override { return true; }
    bool is_stopping() const noexcept override { return false; }
    timestamp wall_time() const noexcept override {
      return owner.clock + std::chrono::hours{static_cast<int>(id)};
    }
    std::uint64_t random() noexcept override { return static_cast<std::uint64_t>(id); }
    void report(const wire::divergence& /*what*/) override { ++owner.divergences; }
    map_homes& homes() noexcept override { return own_homes; }
    std::size_t slice_entries(const processor_type& /*type*/) const noexcept override {
      return limits::slice_entries;
    }
    void wake(partition_id /*partition*/, std::chrono::nanoseconds /*delay*/) override {
      FAIL("nothing expires");
    }
    void ask_for_room(partition_id /*partition*/, map_id /*map*/) override {
      FAIL("nothing evicts");
    }
    void offload(partition_id /*partition*/, std::function<void()> /*work*/,
                 std::function<void()> /*then*/) override {
      FAIL("nothing is offloaded");
    }

    three_copies& owner;
    member_id id;
    home_book own_homes{id, 0, owner.types_};
    partition copies{*this, 0};
  };

  template <class P>
  void submit(wire::shape shape, const std::string& body, std::optional<std::uint64_t> number) {
    const wire::work work{map_of(0),
                          typed_store<int, std::int64_t>::type().id(),
                          routine_for<int, std::int64_t, P>::type().id(),
                          shape,
                          0,
                          {body}};
    members_.front().copies.handle(wire::request{
        id, epoch, {caller, map_->version, call_number{number ? *number : next_++}, floor}, work});
  }

  catalog types_;
  map_version map_;
  std::deque<host> members_;
  std::map<std::pair<member_id, member_id>, std::deque<std::string>> links_;
  std::uint64_t next_ = 0;
};

std::pair<wire::verdict, std::string> done(std::int64_t result) {
  return {wire::verdict::done, to_bytes(result)};
}

} // namespace

TEST_CASE("no answer leaves before the last copy holds the write, be it a read's or an error's") {
  three_copies copies;
  copies.call<increment>(1);
  copies.call<builtin::get>(1);
  copies.call(2, [](cell& e) { return e.value(); });
  while (copies.deliver(0, 1)) {
  }
  CHECK(copies.answers.empty());
  copies.settle();
  REQUIRE(copies.answers.size() == 3);
  CHECK(copies.answers[0] == done(1));
  CHECK(copies.answers[2].first == wire::verdict::failed);
  CHECK(copies.contents(2) == copies.contents(0));
}

TEST_CASE("a repeated call applies once, and its first answer takes the chain again") {
  three_copies copies;
  copies.call<increment>(1);
  copies.call<increment>(1);
  copies.call<increment>(1, {}, 0);
  copies.call<increment>(1);
  CHECK(copies.answers.empty());
  copies.settle();
  CHECK(copies.answers == std::vector{done(1), done(2), done(1), done(3)});
}

TEST_CASE("every copy keeps answers from the caller's floor on, and calls below it are dropped") {
  three_copies copies;
  for (int i = 0; i < 3; ++i)
    copies.call<increment>(1);
  copies.floor = call_number{2};
  copies.call<increment>(1);
  copies.call<increment>(1, {}, 1);
  copies.settle();
  CHECK(copies.answers.back() == done(4));
  CHECK(copies.answers.size() == 4);
  for (const auto index : {0U, 1U, 2U})
    CHECK(copies.copy(index).records.size() == 2);
}

TEST_CASE("a call that is early, or of another epoch, is turned away") {
  three_copies copies;
  const auto empty = copies.contents(0);
  copies.call<increment>(1, {}, 1);
  copies.epoch = {};
  copies.call<increment>(1, {}, 0);
  REQUIRE(copies.answers.size() == 2);
  CHECK(copies.answers[0].first == wire::verdict::later);
  CHECK(copies.answers[1].first == wire::verdict::later);
  CHECK(copies.contents(0) == empty);
}

TEST_CASE("a primary turns calls away while its window is full") {
  three_copies copies;
  for (std::size_t i = 0; i <= limits::window_updates; ++i)
    copies.call<increment>(1);
  REQUIRE(copies.answers.size() == 1);
  CHECK(copies.answers.front().first == wire::verdict::later);
  copies.settle();
  copies.call<increment>(1, {}, limits::window_updates);
  copies.settle();
  CHECK(copies.answers.back() == done(limits::window_updates + 1));
}

TEST_CASE("every copy sees the primary's time and dice, and the time never falls") {
  three_copies copies;
  copies.clock += 5s;
  copies.call<stamp_it>(1);
  copies.clock -= 3s;
  copies.call<stamp_it>(2);
  copies.settle();
  CHECK(copies.divergences == 0);
  CHECK(copies.contents(2) == copies.contents(0));
  CHECK(copies.copy(2).time == timestamp{5s});
}

TEST_CASE("a backup that gets another outcome takes it back, and waits for the primary's values") {
  three_copies copies;
  copies.call<increment>(1);
  copies.settle();
  const auto agreed = copies.contents(0);
  copies.call(1, [](cell& e) {
    static std::int64_t runs = 0;
    e.edit() = 100 + runs++;
  });
  copies.call<increment>(2);
  while (copies.deliver(0, 1)) {
  }
  CHECK(copies.contents(1) == agreed);
  CHECK(copies.copy(1).records.size() == 1);
  CHECK_FALSE(copies.deliver(1, 2));

  copies.settle();
  CHECK(copies.answered.size() == 3);
  CHECK(copies.contents(1) == copies.contents(0));
  CHECK(copies.contents(2) == copies.contents(0));
}

TEST_CASE("each copy is always one of the primary's states, in any order of delivery") {
  const auto seed = GENERATE(range(0U, 150U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  three_copies copies;
  std::vector history{copies.contents(0)};
  const std::array<std::function<void(int)>, 6> calls{[&](int key) { copies.call<increment>(key); },
                                                      [&](int) { copies.scan<increment>(); },
                                                      [&](int key) { copies.call<erratic<1>>(key); },
                                                      [&](int) { copies.scan<erratic<2>>(); },
                                                      [&](int key) { copies.call<erratic<3>>(key); },
                                                      [&](int key) { copies.call<builtin::get>(key); }};

  for (int step = 0; step < 300; ++step) {
    if (random() % 6 == 0) {
      calls.at(random() % calls.size())(static_cast<int>(random() % 10));
      history.push_back(copies.contents(0));
    }
    copies.deliver(random() % 3, random() % 3);
    for (const auto index : {1U, 2U}) {
      const auto applied = steps_between({}, copies.copy(index).applied);
      REQUIRE(copies.contents(index) == history.at(applied));
      REQUIRE(copies.copy(index).records.size() == applied);
      REQUIRE(copies.answered.size() <= applied);
    }
  }
  copies.settle();
  CHECK(copies.answered.size() == history.size() - 1);
  CHECK(copies.contents(2) == history.back());
}
