// The example services on three processes. Each loses the member that holds its data midway.

#include "../services/inventory.hpp"
#include "../services/positions.hpp"
#include "../services/rate_limiter.hpp"
#include "demos.hpp"
#include "trio.hpp"

#include <caf/scoped_actor.hpp>

#include <csignal>
#include <thread>

namespace partita::apps {
namespace {

using namespace std::chrono_literals;

class show {
public:
  show() = default;
  show(const show&) = delete;
  show& operator=(const show&) = delete;
  ~show() {
    for (const auto& each : actors_)
      self_->send_exit(each, caf::exit_reason::user_shutdown);
  }

  const node& grid() const noexcept { return cluster_.node(); }

  caf::actor spawn(auto service, auto... arguments) {
    return actors_.emplace_back(grid().system().spawn(service, arguments...));
  }

  template <class R>
  R ask(const caf::actor& service, const auto&... message) {
    R answer{};
    self_->request(service, 30s, message...)
        .receive([&](R value) { answer = value; },
                 [&](const caf::error& e) { throw std::runtime_error{grid().system().render(e)}; });
    return answer;
  }

  /// The key's primary, unless that is this process, and then its backup.
  void kill_a_holder_of(const auto& in, const auto& key) const {
    const auto holders = in.holders_of(key);
    const auto& victim = holders.at(holders.front() == grid().self() ? 1 : 0);
    fmt::print("kill -9 {}, which holds that\n", to_string(victim));
    kill(cluster_.pid_of(victim), SIGKILL);
  }

  void check(std::string_view what, auto found, auto expected) {
    const bool is_as_expected = found == expected;
    fmt::print("{}: {}{}\n", what, found,
               is_as_expected ? "" : fmt::format(", and should be {}", expected));
    is_right &= is_as_expected;
  }

  bool is_right = true;

private:
  trio cluster_;
  caf::scoped_actor self_{grid().system()};
  std::vector<caf::actor> actors_;
};

} // namespace

bool run_rate_limiter() {
  show demo;
  const auto buckets = open_buckets(demo.grid());
  const take_token rule{.burst = 10, .per_second = 1.0 / 3600};
  const std::array limiters{demo.spawn(rate_limiter, buckets, rule),
                            demo.spawn(rate_limiter, buckets, rule)};
  const auto let_through = [&](const std::string& client, std::size_t requests) {
    int passed = 0;
    for (std::size_t i = 0; i < requests; ++i)
      passed += demo.ask<bool>(limiters.at(i % 2), client) ? 1 : 0;
    return passed;
  };
  fmt::print("Two limiters allow each client a burst of 10, and then one request an hour.\n");
  demo.check("Of ada's first 6 requests, passed", let_through("ada", 6), 6);
  demo.kill_a_holder_of(buckets, "ada");
  demo.check("Of her next 20", let_through("ada", 20), 4);
  demo.check("Of bob's 20", let_through("bob", 20), 10);
  return demo.is_right;
}

bool run_inventory() {
  show demo;
  const auto items = open_stock(demo.grid());
  const auto patient = demo.spawn(inventory, items, std::chrono::milliseconds{1h});
  const auto hasty = demo.spawn(inventory, items, 300ms);
  const std::string sku = "lamp";
  using number = std::int64_t;
  items.put(sku, {.on_hand = 5});
  fmt::print("There are 5 lamps.\n");
  demo.check("Order 1 holds 2 for an hour", demo.ask<bool>(patient, sku, number{1}, number{2}),
             true);
  demo.check("Order 2 gets a hold on 4", demo.ask<bool>(patient, sku, number{2}, number{4}), false);
  demo.check("Order 3 holds 3 for 0.3 s", demo.ask<bool>(hasty, sku, number{3}, number{3}), true);
  demo.kill_a_holder_of(items, sku);
  std::this_thread::sleep_for(400ms);
  demo.check("Order 3 can pay after 0.4 s", demo.ask<bool>(hasty, sku, number{3}), false);
  demo.check("Order 1 can pay", demo.ask<bool>(patient, sku, number{1}), true);
  demo.check("Lamps that are free", demo.ask<number>(patient, sku), 3);
  return demo.is_right;
}

bool run_positions() {
  constexpr std::int64_t trades = 6000;
  const std::array<std::string, 3> symbols{"ELM", "FIR", "OAK"};
  show demo;
  const auto positions = open_positions(demo.grid());
  const auto desk = demo.spawn(trade_desk, positions);
  const auto totals = demo.spawn(live_totals, positions);
  std::map<std::string, std::int64_t> booked;
  fmt::print("50 accounts make {} trades, while an actor listens to their positions.\n", trades);
  for (std::int64_t trade = 0; trade < trades; ++trade) {
    const position_key key{fmt::format("account {}", trade % 50),
                           symbols.at(static_cast<std::size_t>(trade % 3))};
    const auto shares = trade * 37 % 200 - 90;
    demo.ask<std::int64_t>(desk, key.first, key.second, shares);
    booked[key.second] += shares;
    if (trade == trades / 2) {
      fmt::print("{} has just traded {}\n", key.first, key.second);
      demo.kill_a_holder_of(positions, key);
    }
  }
  for (const auto& [symbol, sum] : booked) {
    const auto patience = std::chrono::steady_clock::now() + 10s;
    while (demo.ask<std::int64_t>(totals, symbol) != sum &&
           std::chrono::steady_clock::now() < patience)
      std::this_thread::sleep_for(5ms); // the last events are on their way
    demo.check("Live total of " + symbol, demo.ask<std::int64_t>(totals, symbol), sum);
  }
  demo.check("All shares, summed where they lie",
             positions.query().values().aggregate(aggregates::summing{}),
             booked["ELM"] + booked["FIR"] + booked["OAK"]);
  return demo.is_right;
}

} // namespace partita::apps
