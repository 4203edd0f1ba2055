// Finds the lost update in a counter that gets and then puts, replays it, and mends it.

#include <partita/harness.hpp>

namespace harness = partita::harness;
using counters = partita::map<std::string, int>;

namespace {

partita::future<int> get_then_put(counters map) {
  const int raised = (co_await map.get_async("hits")).value_or(0) + 1;
  co_await map.put_async("hits", raised);
  co_return raised;
}

partita::future<int> in_one_step(const counters& map) {
  return map.submit_to_key("hits", [](partita::entry<std::string, int>& e) {
    e.set(e.exists() ? e.value() + 1 : 1);
    return e.value();
  });
}

auto count_hits(auto increment) {
  return [=](harness::cluster& sim) {
    const std::array maps{sim.node(0).map<std::string, int>("counters"),
                          sim.node(1).map<std::string, int>("counters")};
    sim.start_faults();
    harness::history<int, int> calls{sim};
    for (const auto& map : maps) {
      calls.record("hits", 1, increment(map));
      sim.advance(std::chrono::milliseconds{sim.random(20)});
    }
    sim.stop_faults();
    sim.expect(sim.check_copies());
    sim.expect(calls.check(0, [](int& hits, int by) { return hits += by; }));
  };
}

} // namespace

int main() {
  const auto found = harness::explore({.seeds = 1000}, count_hits(get_then_put));
  if (!found.failure)
    return 1;

  const auto again = harness::explore({.replay = found.failure->replay, .report = nullptr},
                                      count_hits(get_then_put));
  if (!again.failure || again.failure->trace != found.failure->trace)
    return 1;
  std::cout << "The replay gives the same trace:\n" << again.failure->trace.mermaid();

  const auto mended = harness::explore({.seeds = 200}, count_hits(in_one_step));
  std::cout << "As an entry processor, the counter " << mended << ".\n";
  return mended ? 0 : 1;
}
