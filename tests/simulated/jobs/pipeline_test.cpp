// Each stage, against the same work done in a plain loop.

#include "../support.hpp"

#include <numeric>
#include <random>

namespace test {
namespace {

namespace sources = partita::sources;
namespace aggregates = partita::aggregates;
using partita::field;

struct sale {
  std::string shop;
  int amount = 0;

  auto operator<=>(const sale&) const = default;
  void serialize(auto& ar, unsigned) { ar & shop & amount; }
};

/// A pipeline with random sales, spread over three members.
struct shop_floor {
  explicit shop_floor(std::uint32_t seed = 1, std::size_t count = 500) : sim{{.seed = seed}} {
    for (std::mt19937 random{seed}; sales.size() < count;)
      sales.push_back(
          {fmt::format("shop {}", random() % 20), static_cast<int>(random() % 100) - 20});
  }

  partita::stage<sale> read() { return stages.read(sources::items(sales)).rebalance(); }

  /// Runs the pipeline, and starts another.
  template <class T>
  auto in_order(const partita::stage<T>& last) {
    const auto sink = last.write(partita::sinks::submitter{});
    return sim.client().submit(std::exchange(stages, {})).collect(sink);
  }
  auto sorted(const auto& last) {
    auto items = in_order(last);
    std::ranges::sort(items);
    return items;
  }

  harness::cluster sim;
  std::vector<sale> sales;
  partita::pipeline stages;
};

TEST_CASE("stateless stages are fused, and pass views and items that cannot be sent") {
  struct unsendable {
    std::string_view word;
    std::unique_ptr<std::size_t> size;
  };
  shop_floor shop;
  const auto last =
      shop.stages.read(sources::items<std::string>({"to be", "or not"}))
          .flat_map<std::string_view>([](std::string_view line, auto& emit) {
            emit(std::string{line.substr(0, 2)});
            emit(line.substr(3));
          })
          .filter([](const std::string& word) { return word != "or"; })
          .map([](std::string_view word) {
            return unsendable{word, std::make_unique<std::size_t>(word.size())};
          })
          .flat_map([](const unsendable& item) { return std::vector(*item.size, item.word); })
          .flat_map(
              [](std::string_view word, partita::outbox<std::pair<std::string_view, int>>& emit) {
                emit.push({word, 1});
              })
          .peek([](const auto& /*item*/) {})
          .named("last");
  const auto graph = shop.stages.to_dag().to_graphviz();
  CHECK(!graph.contains("unicast"));
  check_text(graph, {"flat_map-3", "last", "fused"});
  CHECK(shop.in_order(last.map(field<&std::pair<std::string_view, int>::first>)) ==
        std::vector<std::string>{"to", "to", "be", "be", "not", "not", "not"});
}

TEST_CASE("the aggregations give what a loop gives") {
  shop_floor shop{GENERATE(1U, 2U, 3U)};
  constexpr auto amount = field<&sale::amount>;
  std::map<std::string, std::vector<int>> by_shop;
  for (const auto& each : shop.sales)
    by_shop[each.shop].push_back(each.amount);
  auto found = shop.in_order(
      shop.read()
          .group_by(field<&sale::shop>)
          .aggregate(aggregates::all_of{aggregates::counting{}, aggregates::summing{amount},
                                        aggregates::minimum{amount}, aggregates::maximum{amount},
                                        aggregates::averaging{amount}, aggregates::top{2, amount},
                                        aggregates::to_vector{amount}}));
  REQUIRE(found.size() == by_shop.size());
  for (auto& [name, results] : found) {
    auto& [count, sum, least, most, mean, top, all] = results;
    auto& amounts = by_shop.at(name);
    std::ranges::sort(amounts, std::greater{});
    std::ranges::sort(all, std::greater{});
    CHECK(all == amounts);
    CHECK(std::tuple{count, sum, least, most} == std::tuple{std::ssize(all),
                                                            std::reduce(all.begin(), all.end()),
                                                            all.back(), all.front()});
    CHECK(mean == static_cast<double>(sum) / static_cast<double>(count));
    CHECK(std::pair{top.at(0).amount, top.at(1).amount} == std::pair{all[0], all[1]});
  }
}

TEST_CASE("an aggregation of all items has one result, or none if it needs items and has none") {
  struct longest {
    static std::size_t start() { return 0; }
    static void add(std::size_t& most, const sale& item) { combine(most, item.shop.size()); }
    static void combine(std::size_t& most, std::size_t other) { most = std::max(most, other); }
    static std::string finish(std::size_t most) { return fmt::format("{} bytes", most); }
  };
  shop_floor shop;
  const auto range = [&](number first, number end) {
    return shop.stages.read(sources::range(first, end));
  };
  CHECK(shop.in_order(shop.read().aggregate(longest{})) == std::vector<std::string>{"7 bytes"});
  CHECK(shop.in_order(range(-3, 5).aggregate(aggregates::summing{})) == std::vector<number>{4});
  CHECK(shop.in_order(range(5, -3).aggregate(aggregates::summing{})) == std::vector<number>{0});
  CHECK(shop.in_order(range(0, 0).aggregate(aggregates::maximum{})).empty());
  constexpr auto most = std::numeric_limits<number>::max();
  check_error(error_of([&] {
                return shop.in_order(range(most - 3, most).aggregate(aggregates::summing{}));
              }),
              errc::too_large, {"sum"});
}

TEST_CASE("groups stay whole when the first step passes them on early") {
  shop_floor shop;
  const auto sizes_by = [&](auto key) {
    return shop.stages.read(sources::range(0, 200'000))
        .local_parallelism(1)
        .group_by(key)
        .aggregate(aggregates::counting{})
        .map([](const auto& group) { return group.second; });
  };
  const auto sizes = sizes_by([](number n) { return n % 100'000; })
                         .merge(sizes_by([](number n) { return std::to_string(n % 100'000); }))
                         .group_by(std::identity{})
                         .aggregate(aggregates::counting{});
  CHECK(shop.in_order(sizes) == std::vector<std::pair<number, number>>{{2, 200'000}});
}

TEST_CASE("text keys of every length stay apart, whatever their bytes") {
  shop_floor shop;
  std::map<std::string, number> expected;
  std::vector<std::string> keys;
  for (std::mt19937 random{1}; keys.size() < 60'000; ++expected[keys.back()])
    std::ranges::generate(keys.emplace_back(random() % 19, ' '),
                          [&] { return "\0\x01\xff"[random() % 3]; });
  const auto counts = shop.stages.read(sources::items(keys))
                          .group_by(std::identity{})
                          .aggregate(aggregates::counting{});
  CHECK((shop.sorted(counts) ==
         std::vector<std::pair<std::string, number>>(expected.begin(), expected.end())));
}

TEST_CASE("distinct, sort and merge give what the standard library gives") {
  shop_floor shop{GENERATE(1U, 2U), 20'000};
  auto expected = shop.sales;
  std::ranges::sort(expected, std::greater{});
  CHECK(shop.in_order(shop.read().sort(std::greater{})) == expected);

  const std::set unique(expected.begin(), expected.end());
  const auto sales = shop.read();
  CHECK(shop.sorted(sales.merge(sales).distinct()) == std::vector(unique.begin(), unique.end()));
  CHECK(shop.in_order(shop.read().group_by(field<&sale::shop>).distinct()).size() == 20);
}

TEST_CASE("joins give what nested loops give, even with a branch of their own source") {
  shop_floor shop{GENERATE(1U, 2U), 200};
  const auto is_refund = [](const sale& each) { return each.amount < -15; };
  std::vector<std::pair<sale, sale>> inner;
  std::size_t unmatched = 0;
  for (const auto& each : shop.sales) {
    const auto before = inner.size();
    for (const auto& other : shop.sales)
      if (is_refund(other) && other.shop == each.shop)
        inner.emplace_back(each, other);
    unmatched += inner.size() == before ? 1U : 0U;
  }
  std::ranges::sort(inner);
  constexpr auto name = field<&sale::shop>;
  const auto refunds = shop.read().filter(is_refund);
  CHECK(shop.sorted(shop.read().hash_join(refunds, name, name)) == inner);

  const auto sales = shop.read();
  const auto outer = sales.left_hash_join(sales.filter(is_refund), name, name);
  check_text(shop.stages.to_dag().to_graphviz(), {"isolated, buffered"});
  CHECK(shop.in_order(outer).size() == inner.size() + unmatched);
}

TEST_CASE("a co-group has the keys of either side") {
  shop_floor shop;
  const auto odd =
      shop.stages.read(sources::items<int>({1, 3, 13, 5})).group_by([](int n) { return n % 10; });
  const auto words =
      shop.stages.read(sources::items<std::string>({"a", "bb", "cc", "ddd"}))
          .group_by([](const std::string& word) { return static_cast<int>(word.size()); });
  using row = std::pair<int, std::pair<number, std::optional<std::string>>>;
  CHECK(shop.sorted(odd.co_group(words, aggregates::summing{}, aggregates::maximum{})) ==
        std::vector<row>{{1, {1, "a"}}, {2, {0, "cc"}}, {3, {16, "ddd"}}, {5, {5, std::nullopt}}});
}

TEST_CASE("a look-up adds what a map has, and keeps the order") {
  shop_floor shop;
  const auto squares = shop.sim.node(0).map<number, number>("squares", {.backups = 2});
  squares.put_all({{2, 4}, {3, 9}});
  const auto found =
      shop.in_order(shop.stages.read(sources::range(0, 20'000))
                        .local_parallelism(1)
                        .look_up<number, number>("squares", [](number n) { return n % 5; }));
  REQUIRE(found.size() == 20'000);
  for (number n = 0; const auto& [item, square] : found)
    if (item != n++ ||
        square !=
            (item % 5 == 2 || item % 5 == 3 ? std::optional{item % 5 * (item % 5)} : std::nullopt))
      FAIL("item " << item << " is wrong");
}

TEST_CASE("a stateful map keeps a state for each key, or one for all") {
  shop_floor shop;
  const auto balance = [](int& total, const sale& each) {
    return sale{each.shop, total += each.amount};
  };
  std::map<std::string, int> totals;
  auto expected = shop.sales;
  for (auto& each : expected)
    each = balance(totals[each.shop], each);
  std::ranges::sort(expected);
  CHECK(shop.sorted(shop.stages.read(sources::items(shop.sales))
                        .group_by(field<&sale::shop>)
                        .map_stateful(0, balance)) == expected);
  CHECK(shop.in_order(shop.read().map_stateful(0, [](int& seen, const sale&) { return ++seen; }))
            .back() == 500);
}

TEST_CASE("a stage of one's own processors takes whole groups") {
  struct shop_counter {
    std::set<std::string> shops;

    void process(const sale& each) { shops.insert(each.shop); }
    void complete(partita::outbox<std::size_t>& out) const { out.push(shops.size()); }
  };
  shop_floor shop;
  CHECK(shop.in_order(
            shop.read()
                .group_by(field<&sale::shop>)
                .transform("shops", partita::meta_supplier::of([] { return shop_counter{}; }))
                .aggregate(aggregates::summing{})) == std::vector<std::size_t>{20});
}

TEST_CASE("a failure names its stage, and so does a pipeline that leads nowhere") {
  shop_floor shop;
  const auto last = shop.read()
                        .filter([](const sale& each) {
                          return each.amount < 70 ? true : throw std::range_error{"too dear"};
                        })
                        .named("cheap")
                        .map(field<&sale::amount>);
  check_error(error_of([&] { shop.sim.client().submit(shop.stages).join(); }),
              errc::invalid_argument, {"\"map\"", "sink"});
  check_error(error_of([&] { return shop.in_order(last); }), errc::job_failed,
              {"\"cheap\"", "process", "too dear"});
}

TEST_CASE("a job that holds too much fails, whichever stage holds it") {
  harness::cluster sim{{.members = 1}};
  partita::pipeline p;
  const auto many = p.read(sources::range(0, 100'000'000));
  const auto counted = [](const auto& last) {
    last.aggregate(aggregates::counting{}).write(partita::sinks::submitter{});
  };
  SECTION("groups") {
    counted(many.distinct());
  }
  SECTION("one group") {
    counted(many.aggregate(aggregates::to_vector{}));
  }
  SECTION("a sort") {
    counted(many.sort());
  }
  SECTION("a join") {
    counted(p.read(sources::range(0, 1)).hash_join(many, std::identity{}, std::identity{}));
  }
  SECTION("a sink") {
    many.map([](number n) { return std::pair{n, n}; })
        .write(partita::sinks::map<number, number>("squares"));
  }
  check_error(error_of([&] { sim.node(0).submit(p, {.memory_limit = 1'000'000}).join(); }),
              errc::memory_limit, {"memory_limit"});
  CHECK(sim.staged_writes() == 0);
}

} // namespace
} // namespace test
