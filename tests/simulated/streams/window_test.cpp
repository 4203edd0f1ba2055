// Event time, windows and keyed state.

#include "support.hpp"

#include <random>

namespace test {
namespace {

using model::key_of;
using model::sum_of_values;
using partita::timestamp;

std::vector<model::event> random_events(std::uint64_t seed) {
  std::mt19937_64 dice{seed};
  std::vector<model::event> all(1 + dice() % 300);
  for (auto& each : all) // in bursts, and before the epoch too
    each = {static_cast<number>(dice() % 4),
            static_cast<number>(dice() % 8 * 400 + dice() % 150) - 1000,
            static_cast<number>(dice() % 100)};
  return all;
}

TEST_CASE("windows of random events are those of the model") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 12));
  INFO("seed " << seed);
  harness::cluster sim{few_partitions(seed)};
  const auto events = random_events(seed);
  const auto slide = static_cast<number>(10 + 15 * (seed % 4));
  const auto length = slide * static_cast<number>(1 + seed % 6 * 3);
  const auto map = open_events(sim);
  partita::pipeline p;
  // Those of a batch are in any order, and those of a stream are sorted to within the lag.
  const auto items = seed % 2 == 0 ? p.read(sources::items(events)) : read_events(p);
  const auto keyed =
      items.timestamps(model::time_of{}, {.lag = 400ms, .idle_after = 0ms}).group_by(key_of);
  keyed.window(windows::sliding{length * 1ms, slide * 1ms})
      .aggregate(sum_of_values)
      .write(model::sink("sliding"));
  keyed.window(windows::session{slide * 1ms})
      .aggregate(sum_of_values)
      .write(model::sink("sessions"));
  const auto job = sim.client().submit(p, {.snapshot_interval = 50ms});
  if (seed % 2 == 0) {
    job.join();
  } else {
    for (number burst = -1000, serial = 0; burst < 2200; burst += 400, sim.advance(150ms))
      for (const auto& each : events)
        if (each.time >= burst && each.time < burst + 400)
          map.put(serial++ % 20, each);
    map.put(0, {0, 100'000, 0});
    sim.advance(1s);
  }
  CHECK(sums_in(sim, "sliding") == model::sliding(events, length, slide));
  CHECK(sums_in(sim, "sessions") == model::sessions(events, slide));
  CHECK(job.report().late.empty());
}

TEST_CASE("idle inputs do not hold a window open, and an event after its end is late") {
  harness::cluster sim;
  const auto map = open_events(sim);
  const bool is_routed = GENERATE(false, true);
  partita::pipeline p;
  const auto fives =
      read_events(p).timestamps(model::time_of{}).group_by(key_of).window(windows::tumbling(5s));
  if (is_routed) {
    const auto [results, late] = fives.aggregate_with_late(sum_of_values);
    results.write(model::sink("sums"));
    late.write(deposits());
  } else {
    fives.aggregate(sum_of_values).write(model::sink("sums"));
  }
  const auto job = sim.client().submit(p, {.snapshot_interval = 200ms});
  for (const auto second : {1, 2, 3, 7})
    map.put(0, {0, second * 1000L});
  sim.advance(2s);
  CHECK(sums_in(sim, "sums") == model::sums{{{0, 0, 5000}, 3}});
  map.put(0, {0, 4000});
  sim.advance(500ms);
  sim.kill(1); // which neither forgets it, nor opens the window again
  map.put(1, {0, 4500});
  sim.advance(1s);
  CHECK(sums_in(sim, "sums") == model::sums{{{0, 0, 5000}, 3}});
  CHECK(job.report().late == std::map<std::string, std::uint64_t>{{"window", 2}});
  CHECK(total_of(balances(sim)) == (is_routed ? 2 : 0));
}

TEST_CASE("a window that was due before a restart closes with no further event") {
  harness::cluster sim{few_partitions()};
  const auto map = open_events(sim);
  partita::pipeline p;
  read_events(p)
      .timestamps(model::time_of{})
      .group_by(key_of)
      .window(windows::tumbling(5s))
      .aggregate(sum_of_values)
      .write(model::sink("sums"));
  sim.client().submit(p, {.snapshot_interval = 50ms});
  map.put(0, {0, 1000});
  map.put(0, {0, 7000});
  sim.advance(300ms);
  CHECK(sums_in(sim, "sums").empty());
  sim.kill(2);
  sim.advance(2s);
  CHECK(sums_in(sim, "sums") == model::sums{{{0, 0, 5000}, 1}});
}

TEST_CASE("live event time closes the last window by the clock") {
  harness::cluster sim{few_partitions()};
  const auto map = open_events(sim);
  using counted = partita::window_result<number>;
  partita::pipeline p;
  p.read(sources::changes<number, model::event>("events"))
      .timestamps(partita::field<&change::time>, {.lag = 100ms, .is_live = true})
      .window(windows::tumbling(2s))
      .aggregate(partita::aggregates::counting{})
      .map([](const counted& each) { return model::event{0, 0, each.result}; })
      .write(deposits());
  sim.client().submit(p, {.snapshot_interval = 100ms});
  map.put_all({{1, {}}, {2, {}}, {3, {}}});
  sim.advance(500ms);
  CHECK(total_of(balances(sim)) == 0);
  sim.advance(2s);
  CHECK(total_of(balances(sim)) == 3);
}

TEST_CASE("event time passes through look-ups, joins and earlier windows") {
  harness::cluster sim{few_partitions()};
  const auto factors = sim.client().map<number, number>("factors");
  factors.put_all({{0, 1}, {1, 1}, {2, 1}});
  using factor = std::pair<number, number>;
  partita::pipeline p;
  p.read(sources::generator(nth_event{}, {.per_second = 500, .count = 600}))
      .timestamps(model::time_of{})
      .look_up<number, number>("factors", key_of)
      .map([](const auto& both) { return both.first; })
      .hash_join(p.read(sources::map<number, number>("factors")), key_of,
                 partita::field<&factor::first>)
      .map([](const auto& both) { return both.first; })
      .rebalance()
      .group_by(key_of)
      .window(windows::tumbling(100ms))
      .aggregate(partita::aggregates::to_vector{})
      .map([](const auto& each) { return model::event{each.key, 0, std::ssize(each.result)}; })
      .group_by(key_of)
      .window(windows::sliding{1s, 500ms})
      .aggregate(sum_of_values)
      .write(model::sink("sums"));
  const auto job = sim.client().submit(p, {.snapshot_interval = 100ms});
  sim.advance(600ms);
  CHECK_FALSE(sums_in(sim, "sums").empty());
  sim.kill(0);
  job.join();
  CHECK(sums_in(sim, "sums") == model::sliding(first_events(600), 1000, 500));
}

TEST_CASE("keyed state rolls on through a restart, and starts afresh after its life") {
  harness::cluster sim{few_partitions()};
  const auto map = open_events(sim);
  partita::pipeline p;
  const auto keyed =
      read_events(p).timestamps(model::time_of{}, {.idle_after = 0s}).group_by(key_of);
  keyed.rolling_aggregate(sum_of_values).write(sinks::map<number, number>("ever"));
  keyed.rolling_aggregate(sum_of_values, 10s).write(sinks::map<number, number>("lately"));
  sim.client().submit(p, {.snapshot_interval = 100ms});
  for (const number second : {1, 9, 18})
    map.put(0, {0, 1000 * second}), map.put(1, {1, 1000 * second * second});
  sim.advance(500ms);
  sim.kill(1);
  map.put(1, {1, 330'000});
  map.put(0, {0, 330'000});
  sim.advance(1s);
  using values = std::map<number, number>;
  CHECK(model::contents(sim.client().map<number, number>("ever")) == values{{0, 4}, {1, 4}});
  CHECK(model::contents(sim.client().map<number, number>("lately")) == values{{0, 1}, {1, 2}});
}

TEST_CASE("state that time has passed by leaves the job's memory") {
  harness::cluster sim{few_partitions()};
  const auto lives = GENERATE(true, false);
  partita::pipeline p;
  const auto keyed =
      p.read(sources::generator(nth_event{}, {.per_second = 10'000, .count = 30'000}))
          .timestamps(model::time_of{})
          .group_by(partita::field<&model::event::time>);
  const auto never = [](const auto&) { return false; };
  (lives ? keyed.rolling_aggregate(sum_of_values, 1s) : keyed.rolling_aggregate(sum_of_values))
      .filter(never)
      .write(sinks::map<number, number>("none"));
  keyed.window(windows::sliding{2s, 1s})
      .aggregate(sum_of_values)
      .filter(never)
      .write(model::sink("sums"));
  keyed.window(windows::session{1s})
      .aggregate(sum_of_values)
      .filter(never)
      .write(model::sink("sums"));
  const auto job = sim.client().submit(p, {.memory_limit = 250'000});
  if (lives)
    job.join();
  else
    check_error(error_of([&] { job.join(); }), errc::memory_limit);
}

/// Counts how often it combines.
struct watched_sum {
  static inline std::size_t combinations = 0;

  static number start() { return 0; }
  static void add(number& sum, const model::event& e) { sum += e.value; }
  static void combine(number& sum, number other) { sum += other, ++combinations; }
};

TEST_CASE("a slide costs the same however long the window is") {
  const number panes = GENERATE(2, 10, 200);
  using windowing =
      partita::detail::sliding_windowing<model::event, partita::field_of<&model::event::key>,
                                         number, watched_sum, true, true>;
  harness::test_processor kit{
      [panes] { return windowing{{}, {}, windows::sliding{panes * 1ms, 1ms}}; }};
  for (number time = 0; time < 1000; ++time)
    kit.at(timestamp{time * 1ms}).input({{0, time}}).watermark(timestamp{time * 1ms});
  watched_sum::combinations = 0;
  CHECK(std::ssize(kit.run()) == 1000 + panes - 1);
  CHECK(watched_sum::combinations <= 3UL * 1000);
}

TEST_CASE("a stream that could not work is refused with the reason") {
  harness::cluster sim{few_partitions()};
  partita::pipeline p;
  const auto events = p.read(sources::generator(nth_event{}, {.per_second = 1}));
  const auto refusal = [&](partita::job_options options = {}) {
    return error_of([&] { sim.client().submit(p, std::move(options)).started().get(); });
  };
  const auto is_refused_for = [&](const char* why) {
    check_error(refusal(), errc::invalid_argument, {why});
  };
  SECTION("a window with no time") {
    events.group_by(key_of)
        .window(windows::tumbling(1s))
        .aggregate(sum_of_values)
        .write(model::sink("sums"));
    is_refused_for("needs event time");
  }
  SECTION("an aggregate of all") {
    events.group_by(key_of).aggregate(sum_of_values).write(sinks::map<number, number>("sums"));
    is_refused_for("waits for the end");
  }
  SECTION("the submitter") {
    events.write(sinks::submitter{});
    is_refused_for("submitter");
  }
  SECTION("a batch among the events") {
    events.merge(p.read(sources::items(first_events(1)))).write(deposits());
    is_refused_for("mixes a stream");
  }
  SECTION("timestamps after a shuffle") {
    events.rebalance().timestamps(model::time_of{}).write(deposits());
    is_refused_for("fused to its source");
  }
  SECTION("no interval") {
    events.write(deposits());
    check_error(refusal({.snapshot_interval = 0ms}), errc::invalid_argument, {"snapshot_interval"});
  }
  SECTION("spans") {
    check_error(error_of([] { return windows::sliding{10s, 3s}; }), errc::invalid_argument,
                {"multiple"});
    check_error(error_of([] { return windows::tumbling(0s); }), errc::invalid_argument, {"length"});
    check_error(error_of([&] { return events.timestamps(model::time_of{}, {.lag = -1s}); }),
                errc::invalid_argument, {"lag"});
  }
}

} // namespace
} // namespace test
