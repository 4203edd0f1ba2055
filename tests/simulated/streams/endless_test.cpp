// The endless sources.

#include "../../support/scratch_folder.hpp"
#include "support.hpp"

namespace test {
namespace {

using partita::changes_from;

TEST_CASE("a stream of changes starts now, at the first event, or with the contents") {
  harness::cluster sim{few_partitions()};
  const auto [start, expected] =
      GENERATE(std::pair{changes_from::now, 100}, std::pair{changes_from::start, 111},
               std::pair{changes_from::contents, 110});
  const auto map = open_events(sim);
  map.put(0, {0, 0, 1});
  map.put(0, {0, 0, 10});
  partita::pipeline p;
  read_events(p, start).write(deposits());
  sim.client().submit(p, {.snapshot_interval = 1h}).started().get();
  sim.advance(100ms);
  map.put(1, {0, 0, 100});
  const auto job = sim.client().find_job(sim.client().jobs().at(0).id);
  sim.advance(100ms);
  CHECK(job.suspend());
  CHECK(total_of(balances(sim)) == expected);
}

struct difference {
  model::event operator()(const change& c) const {
    return {0, 0, (c.value ? c.value->value : 0) - (c.old_value ? c.old_value->value : 0)};
  }
};

TEST_CASE("contents and changes meet with no gap and no overlap, under writes and a kill") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 3));
  harness::cluster sim{{.seed = seed, .settings = {.partitions = 2}, .trace_events = 1000}};
  constexpr number entries = 18'000; // each partition takes three slices
  const auto map = open_events(sim);
  map.put_all(std::views::iota(number{0}, entries) |
              std::views::transform([](number key) { return std::pair{key, model::event{}}; }));
  partita::pipeline p;
  p.read(sources::changes<number, model::event>("events", changes_from::contents))
      .map(difference{})
      .write(deposits());
  const auto job = sim.client().submit(p, {.snapshot_interval = 2ms});
  for (int round = 0; round < 300; ++round) {
    const auto key = static_cast<number>(sim.random(entries));
    if (round % 5 == 0)
      map.remove_async(key);
    else
      map.put_async(key, {0, 0, round});
    sim.step(4);
    if (round == 100)
      sim.kill(seed);
  }
  sim.advance(2s);
  CHECK(job.suspend());
  CHECK(total_of(balances(sim)) == map.query().values().aggregate(model::sum_of_values));
}

TEST_CASE("a journal that has lost unread events fails the job") {
  harness::cluster sim{few_partitions()};
  const auto map = open_events(sim, 36);
  partita::pipeline p;
  read_events(p).write(deposits());
  const auto job = sim.client().submit(p);
  CHECK(job.suspend());
  for (int round = 0; round < 100; ++round)
    map.put(0, {});
  CHECK(job.resume());
  check_error(error_of([&] { job.join(); }), errc::events_lost, {"\"events\"", "64 unread"});
  CHECK(total_of(balances(sim)) == 0);
}

class followed_folder {
public:
  explicit followed_folder(const std::string& name = "") {
    folder.write("a", "\xef\xbb\xbf"
                      "1\r\n");
    partita::pipeline p;
    p.read(sources::growing_lines(folder.path / name))
        .map([](const std::string& line) { return model::event{0, 0, std::stoll(line)}; })
        .write(deposits());
    job = sim.client().submit(p, {.snapshot_interval = 100ms});
  }

  void append(const std::string& name, std::string_view text) const {
    folder.write(name, text, std::ios::app);
  }
  number total() { return sim.advance(500ms), total_of(balances(sim)); }

  const scratch_folder folder;
  harness::cluster sim{few_partitions()};
  std::optional<partita::job> job;
};

TEST_CASE("growing files give each whole line once, through renaming and restarts") {
  followed_folder logs{GENERATE("", "a")};
  logs.append("a", "10\n10");
  CHECK(logs.total() == 11);
  logs.append("a", "0\n");
  logs.sim.advance(50ms);
  logs.sim.kill(1);
  logs.append("a", "1000\n");
  std::filesystem::rename(logs.folder.path / "a", logs.folder.path / "a.1");
  logs.append("a", "10000\n");
  CHECK(logs.total() == 11'111);
  std::filesystem::remove(logs.folder.path / "a.1");
  logs.append("a", "100000\n");
  CHECK(logs.total() == 111'111);
  CHECK(logs.job->status() == job_status::running);
}

TEST_CASE("a growing file's line ends at a CR once the next byte has come") {
  followed_folder logs;
  logs.append("a", "10\r100\r");
  CHECK(logs.total() == 11);
  logs.append("a", "\n1000\r");
  CHECK(logs.total() == 111);
  logs.append("a", "100");
  CHECK(logs.total() == 1111);
  logs.sim.kill(1);
  logs.append("a", "00\n");
  CHECK(logs.total() == 11'111);
  CHECK(logs.job->status() == job_status::running);
}

TEST_CASE("a file that follows one which was read and removed is a new one") {
  followed_folder logs;
  CHECK(logs.total() == 1);
  std::filesystem::remove(logs.folder.path / "a");
  logs.append(GENERATE("a", "b"), "\xef\xbb\xbf"
                                  "1\r\n10\n");
  CHECK(logs.total() == 12);
}

TEST_CASE("a file that has lost lines, or has a bad one, fails the job") {
  followed_folder logs;
  CHECK(logs.total() == 1);
  const auto failure = [&] { return error_of([&] { logs.job->join(); }); };
  SECTION("written anew") {
    logs.folder.write("a", "22222\n33333\n");
    check_error(failure(), errc::events_lost, {"written anew"});
  }
  SECTION("written anew behind the same start") {
    std::string header;
    while (header.size() < 4000)
      header += "0\n";
    logs.append("b", header + "2\n");
    CHECK(logs.total() == 3);
    logs.folder.write("b", header + "3\n4\n");
    check_error(failure(), errc::events_lost, {"written anew"});
  }
  SECTION("removed just after it has grown") {
    logs.append("a", "2\n");
    std::filesystem::remove(logs.folder.path / "a");
    check_error(failure(), errc::events_lost, {"has gone"});
  }
  SECTION("removed while the job is away") {
    logs.job->suspend();
    std::filesystem::remove(logs.folder.path / "a");
    logs.job->resume();
    check_error(failure(), errc::events_lost, {"has gone"});
  }
  SECTION("no number") {
    logs.append("a", "2\nthree\n");
    check_error(failure(), errc::bad_input, {"line 3"});
  }
}

TEST_CASE("each input of a replayable source goes on from its position") {
  harness::cluster sim{few_partitions()};
  partita::pipeline p;
  p.read(sources::replayable(
             "shards",
             [](const partita::processor_context& context, std::size_t input, number /*from*/) {
               return std::pair{&context, input};
             },
             [](std::pair<const partita::processor_context*, std::size_t>& own, number& next,
                partita::outbox<model::event>& out) {
               out.push({static_cast<number>(own.second), next++});
               own.first->pause(10ms);
               return next == 100;
             },
             {.inputs = 20}))
      .timestamps(model::time_of{})
      .group_by(model::key_of)
      .window(windows::tumbling(1s))
      .aggregate(model::sum_of_values)
      .write(model::sink("sums"));
  const auto job = sim.client().submit(p, {.snapshot_interval = 100ms});
  sim.advance(450ms);
  sim.kill(0);
  job.join();
  model::sums expected;
  for (number input = 0; input < 20; ++input)
    expected[{input, 0, 1000}] = 100;
  CHECK(sums_in(sim, "sums") == expected);
}

using event_feeder = partita::feeder<model::event, std::uint64_t>;

constexpr std::uint64_t fed_events = 20'000;

void feed_from(caf::event_based_actor* self, const event_feeder& into, std::uint64_t next) {
  if (next == fed_events)
    return into.end();
  if (next == fed_events / 2 && into.from() == 0) // the first run gets no further
    return self->become([into, keep = caf::actor{self}](int /*never*/) {});
  into.push(nth_event{}(next), next + 1)
      .then(
          self, [=] { feed_from(self, into, next + 1); },
          [=](const partita::error&) { self->quit(); });
}

partita::pipeline fed_by(auto start) {
  partita::pipeline p;
  p.read(sources::fed<model::event>("ticks", start)).write(deposits());
  return p;
}

TEST_CASE("an actor feeds a stream under back-pressure, and again after a restart") {
  harness::cluster sim{few_partitions()};
  static std::vector<std::uint64_t> starts;
  starts.clear();
  const auto job = sim.client().submit(fed_by([](const event_feeder& into) {
                                         starts.push_back(into.from());
                                         into.system().spawn(feed_from, into, into.from());
                                       }),
                                       {.snapshot_interval = 20ms});
  sim.advance(500ms);
  sim.kill(1);
  job.join();
  CHECK(std::cmp_equal(total_of(balances(sim)), fed_events));
  CHECK(starts == std::vector<std::uint64_t>{0, fed_events / 2});
}

TEST_CASE("a feeder that is dropped, or does not wait for room, fails its job") {
  harness::cluster sim{few_partitions()};
  check_error(error_of([&] { sim.client().submit(fed_by([](const event_feeder&) {})).join(); }),
              errc::job_failed, {"ticks", "dropped"});
  const auto hasty = fed_by([](const event_feeder& into) {
    for (std::uint64_t next = 0; next < fed_events; ++next)
      into.push({}, next + 1);
  });
  check_error(error_of([&] { sim.client().submit(hasty).join(); }), errc::overloaded, {"no room"});
}

} // namespace
} // namespace test
