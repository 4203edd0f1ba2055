// Snapshots, and what goes on from them.

#include "../../support/scratch_folder.hpp"
#include "support.hpp"

namespace test {
namespace {

TEST_CASE("deposits after the last snapshot apply once when a member is killed") {
  const std::size_t victim = GENERATE(0U, 1U, 2U);
  harness::cluster sim{few_partitions(victim)};
  const auto job = sim.client().submit(generated_deposits(1000), {.snapshot_interval = 400ms});
  sim.advance(600ms);
  const auto so_far = total_of(balances(sim));
  CHECK((so_far > 380 && so_far < 420));
  sim.kill(victim);
  job.join();
  CHECK(total_of(balances(sim)) == 1000);
  CHECK(job.report().restarts == 1);
  CHECK(job.report().vertex("generator").emitted == 1000);
  sim.settle();
  CHECK(sim.staged_writes() == 0);
}

TEST_CASE("only the side of a split that has the majority commits") {
  const std::size_t alone = GENERATE(0U, 1U);
  harness::cluster sim{few_partitions(alone)};
  const scratch_folder folder;
  partita::pipeline p;
  const auto events = p.read(sources::generator(nth_event{}, {.per_second = 100, .count = 1000}));
  events.write(deposits());
  events.map(partita::field<&model::event::time>).write(sinks::files(folder.path));
  const auto job = sim.client().submit(p, {.snapshot_interval = 100ms});
  sim.advance(550ms);
  sim.split({alone}, {1 - alone, 2, harness::the_client});
  sim.advance(6s);
  CHECK(total_of(balances(sim)) > 500);
  sim.heal();
  job.join();
  CHECK(total_of(balances(sim)) == 1000);
  std::multiset<number> written;
  for (const auto& file : std::filesystem::directory_iterator{folder.path}) {
    REQUIRE(file.is_regular_file());
    std::ifstream lines{file.path()};
    written.insert(std::istream_iterator<number>{lines}, {});
  }
  CHECK(written.size() == 1000);
  CHECK(std::set(written.begin(), written.end()).size() == 1000);
}

TEST_CASE("a stream spreads onto a member that joins, which counts as no restart") {
  harness::cluster sim{few_partitions()};
  partita::pipeline p;
  p.read(sources::generator(nth_event{}, {.per_second = 500, .count = 1500}))
      .timestamps(model::time_of{})
      .group_by(model::key_of)
      .window(windows::sliding{3s, 100ms})
      .aggregate(model::sum_of_values)
      .write(model::sink("sums"));
  const auto job = sim.client().submit(p, {.restarts = 0, .snapshot_interval = 1h});
  sim.advance(1s);
  const auto newcomer = sim.add();
  sim.advance(1s);
  CHECK(sim.node(newcomer).stats().job_processors == sim.node(0).stats().job_processors);
  job.join();
  CHECK(sums_in(sim, "sums") == model::sliding(first_events(1500), 3000, 100));
}

TEST_CASE("a suspended job shows all that it has read, holds no processor, and goes on anywhere") {
  harness::cluster sim{few_partitions()};
  const auto job = sim.client().submit(generated_deposits(1000), {.snapshot_interval = 1h});
  sim.advance(300ms);
  CHECK(job.suspend());
  const auto report = job.report();
  CHECK(report.status == job_status::suspended);
  CHECK(report.vertex("generator").emitted >= 290);
  CHECK(std::cmp_equal(total_of(balances(sim)), report.vertex("generator").emitted));
  CHECK(sim.node(1).stats().job_processors == 0);
  CHECK(job.suspend());
  sim.kill(0);
  sim.advance(2s);
  CHECK(job.status() == job_status::suspended);
  SECTION("resumed") {
    CHECK(sim.node(1).find_job(job.id()).resume());
    job.join();
    CHECK(total_of(balances(sim)) == 1000);
    CHECK(job.report().restarts == 0);
    CHECK_FALSE(job.suspend());
    CHECK_FALSE(job.resume());
  }
  SECTION("cancelled") {
    CHECK(job.cancel());
    check_error(error_of([&] { job.join(); }), errc::cancelled);
    CHECK(std::cmp_equal(total_of(balances(sim)), report.vertex("generator").emitted));
  }
  sim.settle();
  CHECK(sim.staged_writes() == 0);
}

TEST_CASE("restarts are counted from the last snapshot, and old snapshots go") {
  harness::cluster sim{few_partitions()};
  const auto job =
      sim.client().submit(generated_deposits(400, 100), {.restarts = 2, .snapshot_interval = 20ms});
  for (int cuts = 0; cuts < 5; ++cuts) {
    sim.cut(1, 2);
    sim.advance(700ms);
    CHECK(sim.staged_writes() < 12UL * 2 * 4);
  }
  job.join();
  CHECK(job.report().restarts >= 5);
  CHECK(total_of(balances(sim)) == 400);
}

TEST_CASE("a job whose snapshot was in a partition that is reset fails") {
  harness::cluster sim{{.members = 5, .settings = {.partitions = 12}}};
  const auto job = sim.client().submit(generated_deposits(1000));
  CHECK(job.suspend());
  const auto table = sim.client().table();
  const auto record = table.holders_of(table.partition_of(job.id()));
  const auto spares_the_record = [&](const std::vector<partita::member>& holders) {
    return !std::ranges::is_permutation(holders, record);
  };
  partita::partition_id lost = 0;
  while (!spares_the_record(table.holders_of(lost)))
    ++lost;
  for (std::size_t member = 0; member < 5; ++member)
    if (std::ranges::contains(table.holders_of(lost), sim.node(member).self()))
      sim.kill(member);
  sim.advance(3s);
  CHECK(sim.client().reset_lost_partitions() != 0);
  job.resume();
  check_error(error_of([&] { job.join(); }), errc::partition_lost, {"snapshot"});
}

TEST_CASE("a job that cannot be exactly-once must say so") {
  harness::cluster sim{few_partitions()};
  const auto outcome_of = [&](const partita::pipeline& p, partita::guarantee wanted) {
    return text_of<partita::error>([&] { sim.client().submit(p, {.guarantee = wanted}).join(); });
  };
  using enum partita::guarantee;
  static int flushed = 0;
  flushed = 0;
  partita::pipeline own_sink;
  own_sink.read(sources::generator(nth_event{}, {.count = 5}))
      .write(sinks::build(
          "notes", [](const auto&) { return 0; }, [](int& held, const model::event&) { ++held; },
          [](int&) {}, [](int& held) { flushed += std::exchange(held, 0); }));
  check_text(outcome_of(own_sink, exactly_once), {"notes", "guarantee::at_least_once"});
  CHECK(outcome_of(own_sink, at_least_once) == "nothing was thrown");
  CHECK(flushed == 5);

  partita::pipeline own_source;
  own_source
      .read(sources::build(
                "sensor", [](const auto&) { return 0; },
                [](int&, partita::outbox<model::event>& out) { return out.push({}), true; })
                .endless())
      .write(deposits());
  check_text(outcome_of(own_source, at_least_once), {"sensor", "guarantee::best_effort"});
  CHECK(outcome_of(own_source, best_effort) == "nothing was thrown");
  CHECK(total_of(balances(sim)) == 1);
}

/// Emits each key's count when time passes.
template <bool Saves>
struct tallying {
  std::map<number, number> counts;

  void process(const model::event& e) { ++counts[e.key]; }
  void on_watermark(partita::timestamp /*time*/, partita::outbox<model::event>& out) {
    complete(out);
  }
  void complete(partita::outbox<model::event>& out) {
    for (const auto& [key, count] : std::exchange(counts, {}))
      out.push({key, 0, count});
  }
  void snapshot(partita::state_writer& out) const {
    for (const auto& [key, count] : counts)
      out.put(key, Saves ? count : 1);
  }
  void restore(number key, number count) { counts[key] = count; }
  void serialize(auto& /*ar*/, unsigned) {}
};

TEST_CASE("the kit restarts a processor from a snapshot after each step") {
  const auto verdict_on = [](auto processor) {
    return harness::test_processor{std::move(processor)}
        .input({{1}, {1}, {2}})
        .watermark({})
        .input({{1}})
        .check({{1, 0, 2}, {2, 0, 1}, {1, 0, 1}});
  };
  CHECK(verdict_on(tallying<true>{}));
  const auto forgetful = verdict_on(tallying<false>{});
  CHECK_FALSE(forgetful);
  check_text(forgetful.text, {"restart from a snapshot"});

  const auto generator = [] { return partita::detail::generating<nth_event>{{}, {.count = 600}}; };
  CHECK(harness::test_processor{generator}.check(first_events(600)));
}

TEST_CASE("state of your own follows its keys to other members") {
  harness::cluster sim{few_partitions()};
  partita::pipeline p;
  p.read(sources::generator(nth_event{}, {.per_second = 1000, .count = 900}))
      .group_by(model::key_of)
      .transform("tally", partita::meta_supplier::of(tallying<true>{}))
      .map([](const model::event& e) { return std::pair{e.key, e.value}; })
      .write(sinks::map<number, number>("counts"));
  const auto job = sim.client().submit(p, {.snapshot_interval = 100ms});
  sim.advance(450ms);
  sim.kill(2);
  job.join();
  CHECK(model::contents(sim.client().map<number, number>("counts")) ==
        std::map<number, number>{{0, 300}, {1, 300}, {2, 300}});
}

} // namespace
} // namespace test
