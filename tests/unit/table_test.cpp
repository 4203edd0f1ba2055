#include "../support/catch.hpp"

#include <partita/processors/table/table.hpp>

#include <random>

using namespace partita::detail;

TEST_CASE("a table does what a sorted map does") {
  const auto seed = GENERATE(range(0U, 24U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  // Spread out, crowded at either end, and with many keys at each position.
  const auto place_of = [&](std::uint32_t key) {
    const auto spread = static_cast<position>(mix(key));
    return std::array{spread, spread >> 12U, ~(spread >> 12U), ~(key % 7)}.at(seed % 4);
  };
  table<std::uint32_t, std::string> rows;
  std::map<std::pair<position, std::uint32_t>, std::string> model;

  for (int step = 0; step < 6000; ++step) {
    const auto key = static_cast<std::uint32_t>(random() % 700);
    const auto found = rows.find(place_of(key), key);
    const auto known = model.find({place_of(key), key});
    REQUIRE(static_cast<bool>(found) == (known != model.end()));
    const bool grows = step / 2000 != 1;
    if (found && (!grows || random() % 4 == 0)) {
      REQUIRE(rows[*found].second == known->second);
      rows.erase(*found);
      model.erase(known);
    } else if (!found && grows) {
      rows.insert(place_of(key), key, model[{place_of(key), key}] = std::to_string(step));
    }
  }

  REQUIRE(rows.size() == model.size());
  const auto all = rows.index().in_order(0, rows.size() + 1);
  CHECK(std::ranges::equal(all, model,
                           [](auto at, auto& row) { return at.place == row.first.first; }));
  const auto some = rows.index().in_order(0, 10);
  CHECK(some.back().place != some[9].place);
  CHECK(some[some.size() - 2].place == some[9].place);
}
