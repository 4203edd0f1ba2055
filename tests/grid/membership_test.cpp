// Coming and going over real connections.

#include "../support/grid.hpp"

using namespace test;

namespace {

counters open(const partita::node& node, int backups = 1) {
  return node.map<std::string, std::int64_t>(fmt::format("counters-{}", backups),
                                             {.backups = backups});
}

} // namespace

TEST_CASE("members join through a host name or IPv6, and hand over when they end") {
  const std::string host = GENERATE("127.0.0.1", "[::1]");
  const log_book log;
  std::optional<partita::node> first{
      partita::config{.listen = host + ":0", .logger = log.logger()}};
  const auto address = first->self().address;
  const auto seed = host == "[::1]" ? address : "localhost" + address.substr(address.rfind(':'));
  const partita::node client{
      {.seeds = {seed}, .logger = log.logger(), .role = partita::role::client}};
  const auto map = open(client, 0);
  map.execute_on_keys(keys(20'000), add{1});

  const partita::node second{{.listen = host + ":0", .seeds = {seed}, .logger = log.logger()}};
  const auto during = map.submit_to_keys(keys(20'000), add{1});
  first.reset();
  CHECK_FALSE(during.get().first_error());
  CHECK(map.execute_on_entries(add{0}, [](const std::string&, std::int64_t n) { return n == 2; })
            .size() == 20'000);
  CHECK(second.members() == std::vector{second.self()});
  CHECK(log.count() == 0);
}

TEST_CASE("a member that restarts on its port at once is a new one, and empties no copy") {
  grid cluster;
  const auto map = cluster.open(2);
  map.execute_on_keys(keys(1000), add{1});
  partita::config again{.logger = cluster.log.logger()};
  for (const auto& who : cluster[2].members())
    again.seeds.push_back(who.address);
  const auto before = cluster[GENERATE(0U, 1U)].self();
  again.listen = before.address;
  cluster.stop(before.index);
  const partita::node restarted{again};
  CHECK(restarted.self() != before);
  CHECK(eventually(
      [&] { return cluster[2].members().size() == 3 && cluster[2].health().is_settled(); }));
  CHECK(open(restarted).size() == 1000);
}

TEST_CASE("a lone seed that restarts finds its cluster, and founds no other") {
  const auto seeds = partita::apps::free_ports(1);
  const log_book log;
  const partita::config joiner{.listen = "0", .seeds = seeds, .logger = log.logger()};
  auto founder = joiner;
  founder.listen = seeds.front();
  std::optional<partita::node> seed{founder};
  const partita::node other{joiner};
  open(other).put("a", 1);
  CHECK(seed->leave());
  seed.emplace(founder);
  CHECK(open(*seed).get("a") == 1);
}

TEST_CASE("a client that outlives its cluster does not keep the seeds from founding another") {
  const auto seeds = partita::apps::free_ports(1);
  const log_book log;
  const partita::config founder{
      .listen = seeds.front(), .seeds = seeds, .logger = log.logger(), .leave_timeout = {}};
  std::optional<partita::node> seed{founder};
  const partita::node client{
      {.seeds = seeds, .logger = log.logger(), .role = partita::role::client, .leave_timeout = {}}};
  seed.emplace(founder);
  CHECK(seed->health().has_majority);
}

TEST_CASE("a node that may only join founds nothing") {
  const auto seeds = partita::apps::free_ports(1);
  check_error(
      error_of([&] {
        return partita::node{
            {.listen = seeds.front(), .seeds = seeds, .join_timeout = 600ms, .join_only = true}};
      }),
      errc::join_failed, {"no cluster was found"});
}

TEST_CASE("a processor that sleeps for ten seconds gets nobody voted out") {
  grid cluster;
  const auto map = cluster.open(0);
  const auto key = key_held_by(map, {1, 2});
  const auto nap = [](const counter&, bool is_long) {
    std::this_thread::sleep_for(is_long ? 10s : 0s);
  };
  for (int i = 0; i < 200; ++i) // so that it runs on the thread that reads the links
    map.execute_on_key(key, nap, false);
  map.with_timeout(1min).execute_on_key(key, nap, true);
  CHECK(cluster.log.count() == cluster.log.count("held its partition"));
}
