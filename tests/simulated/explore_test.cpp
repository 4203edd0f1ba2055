#include "support.hpp"

#include <sstream>

namespace test {
namespace {

using harness::fault;

/// Holds only while no call fails.
void trusts_every_call(harness::cluster& sim) {
  const auto map = open(sim, 0, 0);
  sim.start_faults();
  for (const auto& key : keys(10))
    map.execute_on_key(key, add{});
}

TEST_CASE("explore shrinks a failure to the faults that it takes, and replays it") {
  std::ostringstream report;
  harness::search how{.faults = {fault::kill, fault::skew, fault::jump},
                      .most_faults = 12,
                      .spared = {0},
                      .report = &report};
  const auto found = harness::explore(how, trusts_every_call);
  REQUIRE_FALSE(found);
  REQUIRE(found.failure->faults.size() == 1);
  CHECK(found.failure->is_repeatable);
  check_text(report.str(), {"Seed ", "partition_lost", "  kill ", "is killed",
                            "PARTITA_REPLAY=" + found.failure->replay + "\n"});

  how.replay = found.failure->replay;
  CHECK(harness::explore(how, trusts_every_call).failure.value().trace == found.failure->trace);
  for (const auto* wrong : {"seven", "7/1", "7/1-20/99", "-7", "7/1-20/0,"}) {
    how.replay = wrong;
    check_error(error_of([&] { return harness::explore(how, trusts_every_call); }),
                errc::invalid_argument, {"replay"});
  }
}

TEST_CASE("explore strikes with each kind of fault, and only between start and stop") {
  const auto [kind, sign] =
      GENERATE(table<fault, std::string>({{fault::kill, "is killed"},
                                          {fault::freeze, "is frozen"},
                                          {fault::split, "split between"},
                                          {fault::partial_split, "split between"},
                                          {fault::one_way_split, "split from"},
                                          {fault::delay, "longer than usual"},
                                          {fault::cut, "is cut"},
                                          {fault::skew, "is off by"},
                                          {fault::jump, "jumps by"},
                                          {fault::add, "starts"},
                                          {fault::leave, "is to leave"}}));
  std::string struck;
  const harness::search how{
      .cluster = {.settings = {.partitions = 6}}, .seeds = 3, .faults = {kind}};
  CHECK(harness::explore(how, [&, sign = sign](harness::cluster& sim) {
    const auto map = open(sim, 0);
    sim.expect(!mentions(sim.trace().text(), sign), "a fault came early");
    sim.start_faults();
    map.submit_to_keys(keys(20), add{});
    sim.settle();
    sim.stop_faults();
    struck += sim.trace().text();
    const auto before = sim.trace().events().size();
    map.submit_to_keys(keys(20), add{});
    sim.advance(1min);
    return !mentions(sim.trace().last(sim.trace().events().size() - before).text(), sign);
  }));
  CHECK(mentions(struck, sign));
}

TEST_CASE("explore strikes in idle time and in a second window, and says if it never could") {
  std::ostringstream report;
  const harness::search how{.seeds = 5, .faults = {fault::skew}, .report = &report};
  CHECK(harness::explore(how, [](harness::cluster& sim) {
          sim.start_faults();
          sim.stop_faults();
          sim.start_faults();
          sim.advance(10s);
        }).faults >= 5);
  CHECK(report.str().empty());
  CHECK(harness::explore(how, [](harness::cluster&) {}).faults == 0);
  check_text(report.str(), {"No fault struck"});
}

TEST_CASE("an expectation that fails in a continuation ends the wait") {
  harness::cluster sim;
  sim.after(0s).then([&] { sim.expect(false, "lost on the way"); });
  CHECK(text_of<harness::unmet_expectation>([&] { sim.advance(1s); }) == "lost on the way");
}

TEST_CASE("explore sees an expectation that fails in a continuation") {
  const auto found = harness::explore({.report = nullptr}, [](harness::cluster& sim) {
    sim.after(1s).then([&] { sim.expect(false, "lost on the way"); });
    sim.advance(2s);
  });
  CHECK(found.failure.value().reason == "lost on the way");
  CHECK(found.failure->replay == "0");
}

TEST_CASE("explore says when a scenario does not repeat itself") {
  int runs = 0;
  const auto found =
      harness::explore({.report = nullptr}, [&](harness::cluster&) { return ++runs != 1; });
  check_text(found.failure.value().text(), {"keeps state"});
}

struct add_the_clock {
  void operator()(counter& e) const {
    static std::int64_t ticks = 0;
    e.set(++ticks);
  }
};

struct falsely_deterministic : add_the_clock {
  static constexpr bool deterministic = true;
};

TEST_CASE("the check of the copies finds one that differs or lags") {
  harness::cluster sim;
  const auto map = open(sim, 0, 2);
  map.execute_on_key("a", add_the_clock{});
  CHECK(sim.check_copies());

  sim.hold_next({.kind = "update"});
  map.put_async("b", 7);
  check_text(sim.check_copies().text, {R"("b" in "counters")", "has 7", "has nothing", "heal"});
  sim.heal();
  CHECK(sim.check_copies());

  map.execute_on_key("a", falsely_deterministic{});
  CHECK_FALSE(sim.check_copies());
}

} // namespace
} // namespace test
