// Card payments change a map, and a streaming job flags the cards that pay in bursts.

#include "demos.hpp"
#include "trio.hpp"

#include <csignal>
#include <thread>

namespace partita::apps {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds window_length{60};
constexpr std::chrono::seconds window_slide{10};
constexpr std::int64_t burst = 5;

struct card {
  std::int64_t spent = 0;
  timestamp last_payment;

  void serialize(auto& ar, unsigned) { ar & spent & last_payment; }
};

struct pay {
  void operator()(entry<int, card>& e, std::int64_t amount, timestamp time) const {
    e.set({(e.exists() ? e.value().spent : 0) + amount, time});
  }
};

using payment = event<int, card>;
using payments_in_window = keyed_window_result<int, std::int64_t>;
/// A card, and the end of a window.
using alert = std::pair<int, timestamp>;

pipeline flag_bursts() {
  pipeline p;
  p.read(sources::changes<int, card>("cards"))
      .timestamps([](const payment& paid) { return paid.value.value_or(card{}).last_payment; },
                  {.lag = 5s, .idle_after = 100ms})
      .group_by(field<&payment::key>)
      .window(windows::sliding{window_length, window_slide})
      .aggregate(aggregates::counting{})
      .filter([](const payments_in_window& seen) { return seen.result >= burst; })
      .write(sinks::entry_processor<alert, int>(
          "alerts", [](const payments_in_window& seen) { return alert{seen.key, seen.end}; },
          [](entry<alert, int>& raised, const payments_in_window&) {
            raised.set(raised.exists() ? raised.value() + 1 : 1);
          }));
  return p;
}

/// What the job must come to: each alert, raised once.
std::map<alert, int> alerts_by_hand(const std::vector<std::pair<int, timestamp>>& payments) {
  std::map<alert, std::int64_t> counts;
  for (const auto& [number, time] : payments)
    for (auto end = time - time.time_since_epoch() % window_slide + window_slide;
         end - window_length <= time; end += window_slide)
      ++counts[{number, end}];
  std::map<alert, int> alerts;
  for (const auto& [which, count] : counts)
    if (count >= burst)
      alerts.emplace(which, 1);
  return alerts;
}

} // namespace

bool run_fraud() {
  constexpr int payment_count = 6000;
  const trio cluster;
  const auto& grid = cluster.node();
  const auto cards = grid.map<int, card>("cards", {.journal = 10'000});
  const auto alerts = grid.map<alert, int>("alerts");
  const auto job = grid.submit(flag_bursts(), {.name = "fraud", .snapshot_interval = 200ms});

  fmt::print(
      "2,000 cards make {} payments in 100 minutes. {} or more in a minute raise an alert.\n",
      payment_count, burst);
  const timestamp morning = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1} + 9h;
  std::vector<std::pair<int, timestamp>> payments;
  payments.reserve(payment_count);
  for (int i = 0; i < payment_count; ++i) {
    const bool is_stolen = i % 500 < 42 && i % 7 == 0;
    const auto& [number, time] =
        payments.emplace_back(is_stolen ? 9000 + i / 500 : i * 37 % 2000, morning + i * 1s);
    cards.execute_on_key(number, pay{}, 100 + i % 900, time);
    std::this_thread::sleep_for(200us);
    if (i == payment_count / 2 + 20) {
      const auto victim = grid.members().at(grid.members().front() == grid.self() ? 1 : 0);
      fmt::print("{} alerts so far. In the middle of a burst: kill -9 {}\n", alerts.size(),
                 to_string(victim));
      kill(cluster.pid_of(victim), SIGKILL);
    }
  }
  cards.execute_on_key(0, pay{}, 1, morning + 24h); // the next day, so that the last windows close

  const auto expected = alerts_by_hand(payments);
  for (const auto patience = std::chrono::steady_clock::now() + 20s;
       alerts.size() < expected.size() && std::chrono::steady_clock::now() < patience;)
    std::this_thread::sleep_for(20ms);
  if (!job.suspend())
    job.join();
  const auto raised = alerts.query().to_vector();
  const bool is_right = std::map<alert, int>(raised.begin(), raised.end()) == expected;
  const auto report = job.report();
  fmt::print("Payments read: {}. Snapshots: {}. Restarts: {}.\n", report.vertex("changes").emitted,
             report.snapshots, report.restarts);
  fmt::print("Alerts: {}, {}\n", raised.size(),
             is_right ? "each once, and exactly the expected ones"
                      : fmt::format("and not the {} expected ones", expected.size()));
  return is_right;
}

} // namespace partita::apps
