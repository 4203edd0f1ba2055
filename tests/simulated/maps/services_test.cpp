// The example services, with their actors on members that are spared, under random faults.

#include "../../../apps/services/inventory.hpp"
#include "../../../apps/services/positions.hpp"
#include "../../../apps/services/rate_limiter.hpp"
#include "support.hpp"

using namespace test;
namespace apps = partita::apps;

namespace {

/// No member dies twice over, and clocks keep time, as the services promise rates and lives.
harness::search with_faults() {
  using enum harness::fault;
  return {.cluster = {.members = 4, .settings = {.partitions = 5}},
          .seeds = 15,
          .faults = {kill, freeze, split, delay, cut, add, leave},
          .most_faults = 1,
          .spared = {0, 1}};
}

/// None if the outcome is not known.
template <class R>
std::optional<R> answer_to(const partita::future<R>& request) try {
  return request.get();
} catch (const partita::error&) {
  return std::nullopt;
}

} // namespace

TEST_CASE("two rate limiters together pass one burst and what has been earned since") {
  const auto found = harness::explore(with_faults(), [](harness::cluster& sim) {
    const auto limiter_on = [&](std::size_t member) {
      return sim.node(member).system().spawn(apps::rate_limiter,
                                             apps::open_buckets(sim.node(member)),
                                             apps::take_token{.burst = 5, .per_second = 0.01});
    };
    const std::array limiters{limiter_on(0), limiter_on(1)};
    const auto tally = [&] {
      std::map<std::optional<bool>, int> answers;
      for (std::size_t i = 0; i < 12; ++i)
        ++answers[answer_to(sim.request<bool>(limiters.at(i % 2), std::string{"ada"}))];
      return answers;
    };
    sim.start_faults();
    auto burst = tally();
    sim.stop_faults();
    sim.expect(burst[true] <= 5 && burst[true] + burst[std::nullopt] >= 5, "the burst is not 5");
    sim.advance(210s);
    sim.expect(burst[std::nullopt] != 0 || tally()[true] == 2, "two tokens were not earned");
  });
  CHECK(found);
}

TEST_CASE("the inventory never sells what it lacks, and gets expired holds back") {
  const auto found = harness::explore(with_faults(), [](harness::cluster& sim) {
    const auto items = apps::open_stock(sim.node(0));
    const auto shop =
        sim.node(0).system().spawn(apps::inventory, items, std::chrono::milliseconds{30s});
    const std::string sku = "lamp";
    items.put(sku, {.on_hand = 10});
    sim.start_faults();
    std::vector<partita::future<bool>> holds;
    holds.reserve(8);
    for (number order = 0; order < 8; ++order)
      holds.push_back(sim.request<bool>(shop, sku, order, number{2}));
    sim.expect(std::ranges::count(holds, true, answer_to<bool>) <= 5, "more is held than there is");
    std::map<std::optional<bool>, number> sales;
    for (number order = 0; order < 8; order += 2)
      sales[answer_to(sim.request<bool>(shop, sku, order))] += 2;
    sim.stop_faults();
    sim.advance(31s);
    const auto sold = 10 - sim.request<number>(shop, sku).get();
    sim.expect(sold >= sales[true] && sold <= sales[true] + sales[std::nullopt],
               "stock has leaked");
    sim.expect(sim.check_copies());
  });
  CHECK(found);
}

TEST_CASE("the live totals come to what the positions hold") {
  const auto found = harness::explore(with_faults(), [](harness::cluster& sim) {
    const auto positions = apps::open_positions(sim.node(0));
    const auto desk = sim.node(0).system().spawn(apps::trade_desk, positions);
    const auto totals =
        sim.node(1).system().spawn(apps::live_totals, apps::open_positions(sim.node(1)));
    sim.advance(10ms);
    sim.start_faults();
    for (number trade = 0; trade < 30; ++trade)
      answer_to(
          sim.request<number>(desk, std::to_string(trade % 7), std::string{"OAK"}, trade % 5 - 1));
    sim.stop_faults();
    sim.advance(12s);
    return sim.request<number>(totals, std::string{"OAK"}).get() ==
           positions.query().values().aggregate(partita::aggregates::summing{});
  });
  CHECK(found);
}
