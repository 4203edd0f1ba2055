// Times the harness. `./run bench harness` runs it.

#include <partita/harness.hpp>

namespace {

namespace harness = partita::harness;
using counter = partita::entry<std::string, std::int64_t>;
using history = harness::history<std::int64_t, std::int64_t>;
using std::chrono::steady_clock;

struct add_one {
  std::int64_t operator()(counter& e) const {
    e.set(e.exists() ? e.value() + 1 : 1);
    return e.value();
  }
};

/// Makes the calls from each member in turn, with some under way at a time, and checks them.
void scenario(harness::cluster& sim, std::size_t count, std::size_t in_flight) {
  std::vector<partita::map<std::string, std::int64_t>> maps;
  while (maps.size() < sim.size())
    maps.push_back(sim.node(maps.size()).map<std::string, std::int64_t>("counters"));
  sim.start_faults();
  history calls{sim};
  std::vector<partita::future<std::int64_t>> made;
  while (made.size() < count) {
    const auto key = fmt::format("key-{}", sim.random(10));
    made.push_back(
        calls.record(key, 1, maps[made.size() % maps.size()].submit_to_key(key, add_one{})));
    if (made.size() >= in_flight)
      sim.run_until([&] { return made[made.size() - in_flight].ready(); });
  }
  sim.stop_faults();
  sim.expect(sim.check_copies());
  sim.expect(
      calls.check(std::int64_t{0}, [](std::int64_t& n, std::int64_t by) { return n += by; }));
}

/// Prints the median and the spread of five rounds.
void report(std::string_view what, std::string_view unit, const std::function<double()>& round) {
  std::array<double, 5> figures{};
  std::ranges::generate(figures, round);
  std::ranges::sort(figures);
  fmt::print("{:<44} {:8.2f} {:<8} {:.2f} to {:.2f}\n", what, figures[2], unit, figures.front(),
             figures.back());
  static_cast<void>(std::fflush(stdout));
}

double seconds_since(steady_clock::time_point start) {
  return std::chrono::duration<double>{steady_clock::now() - start}.count();
}

void report_search(std::string_view what, const harness::search& how, std::size_t calls,
                   std::size_t in_flight) {
  report(what, "seeds/s", [&] {
    const auto start = steady_clock::now();
    if (!harness::explore(how, [&](harness::cluster& sim) { scenario(sim, calls, in_flight); }))
      throw std::runtime_error{"the scenario failed"};
    return static_cast<double>(how.seeds) / seconds_since(start);
  });
}

/// Prints the control traffic of a cluster at rest, and of each kind of change.
void report_traffic(std::size_t members) {
  harness::cluster sim{{.members = members}};
  const auto kib_for = [&](const auto& action) {
    const auto before = sim.traffic().control;
    action();
    sim.settle();
    return static_cast<double>(sim.traffic().control - before) / 1024;
  };
  const auto map = kib_for([&] { sim.node(0).map<std::string, std::int64_t>("counters"); });
  const auto rest = kib_for([&] { sim.advance(std::chrono::seconds{10}); }) / 10;
  const auto join = kib_for([&] { sim.add(); });
  const auto loss = kib_for([&] { sim.kill(1); });
  fmt::print("{:3} members: {:.1f} KiB/s at rest, {:.0f} KiB for a new map, {:.0f} for a join, "
             "{:.0f} for a loss\n",
             members, rest, map, join, loss);
}

} // namespace

int main() try {
  report("start 3 members, open a map, put", "ms", [] {
    const auto start = steady_clock::now();
    harness::cluster sim;
    sim.node(0).map<std::string, std::int64_t>("counters").put("key", 1);
    return 1000 * seconds_since(start);
  });
  report_search("200 calls one by one, no faults", {.faults = {}}, 200, 1);
  report_search("200 calls one by one, all faults", {}, 200, 1);
  report_search("200 calls, 8 at a time, all faults", {}, 200, 8);
  report_search("2,000 calls, 8 at a time, all faults", {.seeds = 30}, 2000, 8);
  report_search("200 calls on 30 members, all faults", {.cluster = {.members = 30}, .seeds = 10},
                200, 8);
  for (const auto members : {3U, 10U, 30U, 100U, 200U})
    report_traffic(members);
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return 1;
}
