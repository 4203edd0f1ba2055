#include "../support/grid.hpp"

using namespace test;
namespace meta = partita::meta_supplier;

namespace {

struct place {
  std::size_t member = 0, local = 0, global = 0, total = 0;
  std::vector<partita::partition_id> partitions;

  void serialize(auto& ar, unsigned) { ar & member & local & global & total & partitions; }
};

struct reporter {
  place own;

  void init(const partita::processor_context& at) {
    own = {at.member().index,
           at.local_index(),
           at.global_index(),
           at.total_parallelism(),
           {at.partitions().begin(), at.partitions().end()}};
  }
  void complete(partita::outbox<place>& out) const { out.push(own); }
  void serialize(auto& /*ar*/, unsigned) {}
};

/// The members of the processors that a meta-supplier makes, as digits.
std::string members_of(const partita::node& node, const auto& source, std::size_t local = 0) {
  partita::dag graph;
  const auto only = graph.vertex("only", source);
  if (local != 0)
    only.local_parallelism(local);
  std::string digits;
  for (const auto& found : node.submit(graph).collect(only))
    digits += std::to_string(found.member);
  return digits;
}

std::atomic<int>& open_steps() {
  static std::atomic<int> count;
  return count;
}

/// A step that throws at `weak_point`, if that is its own and it runs on the coordinator or
/// member 1.
struct breakable {
  std::string weak_point;
  bool is_struck = false;

  void reach(const std::string& point) const {
    if (is_struck && point == weak_point)
      throw std::runtime_error{"broke at " + point};
  }
  void begin(const std::string& step, bool struck) {
    is_struck = struck;
    reach(step + "'s init");
    ++open_steps();
  }
  void end(const std::string& step) const {
    --open_steps();
    reach(step + "'s close");
  }
  void serialize(auto& ar, unsigned) { ar & weak_point; }
};

struct breakable_processor : breakable {
  void init(const partita::processor_context& at) { begin("processor 3", at.global_index() == 3); }
  bool complete() const {
    reach("processor 3's complete");
    return !weak_point.ends_with("complete"); // then the others never end by themselves
  }
  void close() const { end("processor 3"); }
};

struct breakable_supplier : breakable {
  void init(const partita::supplier_context& at) { begin("the supplier", at.member().index == 1); }
  std::vector<breakable_processor> get(std::size_t count) const {
    reach("the supplier's get");
    return {is_struck && weak_point == "asked for 2" ? 1 : count, {{weak_point}}};
  }
  void close() const { end("the supplier"); }
};

struct breakable_meta : breakable {
  void init(const partita::meta_context& /*at*/) { begin("the meta-supplier", true); }
  auto get(std::span<const partita::member> /*members*/) const {
    reach("the meta-supplier's get");
    return [this](const partita::member&) { return breakable_supplier{{weak_point}}; };
  }
  void close() const { end("the meta-supplier"); }
};

/// Emits `count` items of `size` bytes, in as many turns as that takes.
struct spout {
  std::size_t count = 0, size = 0, done = 0;

  bool complete(partita::outbox<std::pair<std::size_t, std::string>>& out) {
    for (; done < count && !out.full(); ++done)
      out.push({done, std::string(size, 'x')});
    return done == count;
  }
  void serialize(auto& ar, unsigned) { ar & count & size; }
};

struct depositor {
  bool fails = false;

  void init(const partita::processor_context& at) const {
    const auto map = at.map<std::string, std::int64_t>("counters-1");
    at.wait_for(map.submit_to_key("sum", add{1}));
    if (fails)
      at.wait_for(map.submit_to_keys({"absent"}, [](counter& e) { ++e.edit(); }));
  }
  void complete() {}
  void serialize(auto& ar, unsigned) { ar & fails; }
};

struct sleeper {
  static constexpr bool blocking = true;
  std::optional<counters> map;

  void init(const partita::processor_context& at) {
    map = at.map<std::string, std::int64_t>("counters-1");
  }
  void complete() const { map.value().execute_on_key("sum", add{1}); }
  void serialize(auto& /*ar*/, unsigned) {}
};

} // namespace

TEST_CASE("each processor knows its member, its indexes and its partitions") {
  grid cluster;
  partita::dag graph;
  const auto wide = graph.vertex("wide", meta::of(reporter{})).local_parallelism(2);
  const auto narrow = graph.vertex("narrow", meta::random_member([] { return reporter{}; }));
  const auto job = cluster[GENERATE(0U, 2U)].submit(graph);

  std::multiset<partita::partition_id> partitions;
  for (std::size_t index = 0; const auto& found : job.collect(wide)) {
    CHECK(std::tie(found.member, found.local, found.global, found.total) ==
          std::tuple{index / 2, index % 2, index, 6U});
    for (const auto partition : found.partitions)
      REQUIRE(cluster[0].table().primary_of(*partitions.insert(partition)).index == found.member);
    ++index;
  }
  CHECK(std::ranges::equal(partitions, std::views::iota(0U, 271U)));
  CHECK(job.collect(narrow).at(0).partitions.size() == 271);
}

TEST_CASE("the five factories place their processors") {
  grid cluster;
  const auto& node = cluster[1];
  CHECK(members_of(node, meta::of(reporter{})).size() ==
        3 * std::size_t{std::thread::hardware_concurrency()});
  CHECK(members_of(node, meta::prefer_local_parallelism_one(reporter{})) == "012");
  CHECK(members_of(node, meta::prefer_local_parallelism_one(reporter{}), 2) == "001122");
  CHECK(members_of(node, meta::force_total_parallelism_one(reporter{}, node.members()[2])) == "2");
  for (const auto member : {0U, 1U, 2U})
    CHECK(members_of(node, meta::force_total_parallelism_one(
                               reporter{}, key_held_by(cluster.open(), {member}))) ==
          std::to_string(member));
  check_error(
      error_of([&] { return members_of(node, meta::force_total_parallelism_one(reporter{}), 2); }),
      errc::invalid_argument, {"\"only\"", "force_total_parallelism_one"});

  std::set<std::string> seen;
  for (int round = 0; round < 80; ++round) // one in 10^13 such runs misses a member
    seen.insert({members_of(node, meta::prefer_local_parallelism_on_single_member(3, reporter{})),
                 "r" + members_of(node, meta::random_member(reporter{})),
                 "f" + members_of(node, meta::force_total_parallelism_one(reporter{}))});
  CHECK(seen == std::set<std::string>{"000", "111", "222", "r0", "r1", "r2", "f0", "f1", "f2"});
}

TEST_CASE(
    "a failure at any step fails the job by name, closes what was opened, and leaves no actor") {
  const std::string point =
      GENERATE("the meta-supplier's init", "the meta-supplier's get", "the meta-supplier's close",
               "the supplier's init", "the supplier's get", "asked for 2", "the supplier's close",
               "processor 3's init", "processor 3's complete", "processor 3's close");
  grid cluster;
  partita::dag graph;
  graph.vertex("sound", breakable_meta{}).local_parallelism(1);
  graph.vertex("frail", breakable_meta{{point}}).local_parallelism(2);
  const auto failure = error_of([&] { cluster[2].submit(graph).join(); });
  check_error(
      failure, errc::job_failed,
      {"vertex \"frail\"", point, to_string(cluster[mentions(point, "meta") ? 0 : 1].self())});
  CHECK(failure.outcome() == outcome::unknown);
  CHECK(open_steps() == 0);
  for (const auto member : {0U, 1U, 2U})
    CHECK(eventually([&] { return cluster[member].stats().job_processors == 0; }));
}

TEST_CASE("a job that may not restart ends when its coordinator or a member does") {
  grid cluster;
  partita::dag graph;
  graph.vertex("endless", breakable_meta{{"never complete"}}).local_parallelism(1);
  const auto job = cluster[2].submit(graph, {.restarts = 0});
  REQUIRE(eventually([] { return open_steps() == 7; }));
  cluster.stop(GENERATE(0U, 1U));
  check_error(error_of([&] { job.join(); }), errc::member_lost, {"0 restarts"});
  CHECK(eventually([] { return open_steps() == 0; }));
  CHECK(members_of(cluster[2], meta::prefer_local_parallelism_one(reporter{})) == "01");
}

TEST_CASE("a job outlives its submitter, and any node can cancel it") {
  grid cluster;
  partita::dag graph;
  graph.vertex("endless", breakable_meta{{"never complete"}}).local_parallelism(1);
  const auto own = cluster[2].submit(graph, {.name = "orphan"});
  REQUIRE(eventually([] { return open_steps() == 7; }));
  cluster.stop(2);
  check_error(error_of([&] { own.join(); }), errc::closed);

  const auto job = cluster[1].find_job(own.id());
  REQUIRE(eventually([&] { return job.report().restarts == 1 && open_steps() == 5; }));
  CHECK(job.name() == "orphan");
  CHECK(job.status() == partita::job_status::running);
  CHECK(job.cancel());
  check_error(error_of([&] { job.join(); }), errc::cancelled);
  CHECK(open_steps() == 0);
  CHECK(cluster[0].jobs().at(0).status == partita::job_status::cancelled);
}

TEST_CASE("jobs that would take every worker for ever leave turns to map calls") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("counters");
  partita::dag graph;
  graph.vertex("endless", breakable_meta{{"never complete"}})
      .local_parallelism(std::size_t{4} * std::thread::hardware_concurrency());
  const auto job = node.submit(graph);
  map.execute_on_keys(keys(10'000), add{1});
  CHECK(map.execute_on_entries(add{1}).size() == 10'000);
  CHECK(job.cancel());
  check_error(error_of([&] { job.join(); }), errc::cancelled);
}

TEST_CASE("output arrives whole and in order, up to its limit") {
  grid cluster{2};
  partita::dag graph;
  const auto many = graph.vertex("many", meta::prefer_local_parallelism_one(spout{50'000, 100}));
  const auto items = cluster[0].submit(graph).collect(many);
  CHECK(std::ranges::equal(items | std::views::keys, std::views::iota(0U, 100'000U), {}, {},
                           [](auto i) { return i % 50'000; }));

  graph.vertex("too many", meta::prefer_local_parallelism_one(spout{200, partita::limits::mib}));
  check_error(error_of([&] { cluster[0].submit(graph).join(); }), errc::too_large,
              {"\"too many\"", "output"});
}

TEST_CASE("a processor waits for its calls, or blocks on a thread of its own") {
  grid cluster;
  partita::dag graph;
  graph.vertex("waits", meta::of(depositor{})).local_parallelism(4);
  graph.vertex("blocks", meta::prefer_local_parallelism_one(sleeper{}));
  cluster[1].submit(graph).join();
  CHECK(cluster.open().get("sum") == 15);

  graph.vertex("fails", meta::random_member(depositor{true}));
  check_error(error_of([&] { cluster[1].submit(graph).join(); }), errc::no_entry,
              {"\"fails\"", "counters"});
}

TEST_CASE("a graph that makes no sense is refused") {
  const partita::node node;
  partita::dag graph;
  CHECK_NOTHROW(node.submit(graph).join());
  const auto before = node.submit(graph);
  const auto one = graph.vertex("one", meta::of(reporter{}));
  check_error(error_of([&] { return before.collect(one); }), errc::invalid_argument, {"\"one\""});
  check_error(error_of([&] { return graph.vertex("one", meta::of(reporter{})); }),
              errc::invalid_argument, {"\"one\""});
  check_error(error_of([&] { return one.local_parallelism(0); }), errc::invalid_argument);
  graph.vertex("two", meta::of(reporter{})).local_parallelism(partita::limits::job_processors);
  check_error(error_of([&] { node.submit(graph).join(); }), errc::too_large, {"processors"});
}
