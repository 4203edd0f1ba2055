// The code that the pages on expiry, neighbors, events, queries, memory and slow work quote.

#include "accounts_table.hpp"

#include <filesystem>
#include <future>
#include <source_location>

using namespace std::chrono_literals;

struct city {
  std::string province;
  std::int64_t population = 0;
  void serialize(auto& ar, unsigned) { ar & province & population; }
};

struct hold_key {
  std::string sku;
  std::int64_t order = 0;

  const std::string& partition_key() const { return sku; }
  void serialize(auto& ar, unsigned) { ar & sku & order; }
};

using counter = partita::entry<std::string, std::int64_t>;

struct reserve {
  void operator()(counter& stock, std::int64_t order, std::int64_t count) const {
    auto& hold = stock.neighbor<hold_key, std::int64_t>("holds", {stock.key(), order});
    hold.set(count);
    stock.edit() -= count;
    if (stock.value() < 0)
      throw std::runtime_error{"sold out"}; // and there is no hold either
  }
};

struct count_attempt {
  std::int64_t operator()(counter& e) const {
    if (!e.exists()) {
      e.set(0);
      e.expire_after(15min);
    }
    return ++e.edit();
  }
};

struct reprice {
  static constexpr bool offload = true;

  void operator()(counter& e) const {
    std::this_thread::sleep_for(20ms); // as if it asked another service
    e.set(42);
  }
};

constexpr auto population = partita::ordered_index(partita::field<&city::population>);
constexpr auto province = partita::hash_index(partita::field<&city::province>);

namespace {

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds)
    throw std::logic_error{fmt::format("line {} does not hold", where.line())};
}

void use_expiry(const partita::node& node) {
  const auto logins =
      node.map<std::string, std::int64_t>("logins", {.life = 12h, .idle_limit = 30min});
  logins.put("token-1", 7);
  logins.put("token-2", 8, 5min);
  expect(logins.execute_on_key("ada", count_attempt{}) == 1);
}

void use_neighbors(const partita::node& node) {
  const auto stock = node.map<std::string, std::int64_t>("stock");
  const auto holds = node.map<hold_key, std::int64_t>("holds");
  stock.put("lamp", 5);
  stock.execute_on_key("lamp", reserve{}, 1001, 2);
  expect(stock.get("lamp") == 3 && holds.get({"lamp", 1001}) == 2);
  stock.execute_on_key("lamp", reprice{});
}

void use_events(const partita::node& node) {
  std::promise<std::int64_t> heard;
  const auto prices = node.map<std::string, std::int64_t>("prices", {.journal = 10'000});
  const auto listener =
      prices.changes().listen([&](const partita::event<std::string, std::int64_t>& e) {
        if (e.is_gap())
          fmt::print("Events of partition {} are gone\n", e.partition);
        else if (e.value)
          heard.set_value(*e.value);
      });
  prices.put("OAK", 12);
  expect(heard.get_future().get() == 12);

  listener.stop();
  const partita::bookmark place = listener.position();
  prices.put("OAK", 13);
  const auto page = prices.changes().from(place).read();
  expect(page.events.size() == 1);
}

void use_queries(const partita::node& node) {
  const auto cities = node.map<std::string, city>("cities");
  cities.put_all({{"Markham", {"Ontario", 338'503}}, {"Laval", {"Quebec", 438'366}}});

  const auto large = province.equals("Ontario") && population.at_least(100'000);
  const std::vector<std::string> names = cities.query(large).keys().to_vector();
  const std::int64_t people = cities.query(large)
                                  .select(partita::field<&city::population>)
                                  .aggregate(partita::aggregates::summing{});
  for (const auto& [name, each] : cities.query(!large))
    fmt::print("{} has {} people\n", name, each.population);
  expect(names.size() == 1 && people == 338'503);

  const auto pages = cities.query().pages(500);
  for (auto page = pages.next(); !page.empty(); page = pages.next())
    fmt::print("{} cities\n", page.size());
}

void use_limits(const partita::node& node) {
  const auto recent =
      node.map<std::string, std::int64_t>("recent", {.cache = true, .max_entries = 100'000});
  recent.destroy();
}

void use_a_backing_store(const partita::node& node, const std::string& path) {
  std::filesystem::remove(path);
  accounts_table{path}.execute("CREATE TABLE accounts(name PRIMARY KEY, balance, stamp)");
  const auto accounts = node.map<std::string, std::int64_t>(
      "accounts", {.max_entries = 100'000, .store = partita::backed_by(accounts_table{path})});
  accounts.put("ada", 100);
  expect(accounts_table{path}.load("ada") == 100);
}

} // namespace

/// It takes a folder for its database.
int main(int argc, char** argv) try {
  expect(argc == 2);
  const partita::node node;
  use_expiry(node);
  use_neighbors(node);
  use_events(node);
  use_queries(node);
  use_limits(node);
  use_a_backing_store(node, std::string{argv[1]} + "/accounts.db");
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
