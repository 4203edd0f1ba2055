#include "support.hpp"

namespace test::audit {
namespace {

/// Breaks its promise.
struct count_runs {
  static constexpr bool deterministic = true;

  void operator()(partita::entry<std::string, std::string>& e) const {
    static int runs = 0;
    e.set(std::to_string(++runs));
  }
};

TEST_CASE("verifying finds the one entry whose copies differ, among slices of others") {
  partita::harness::cluster sim{{.settings = {.partitions = 2}}};
  const auto texts = sim.client().map<std::string, std::string>("texts");
  std::map<std::string, std::string> entries;
  while (entries.size() < 10'000)
    entries.emplace(std::to_string(entries.size()), "text");
  texts.put_all(entries);
  const auto clean = sim.client().verify_copies("texts");
  CHECK(clean.compared == entries.size());
  CHECK(clean.differing.empty());
  CHECK(sim.client().size_of("texts") == entries.size());

  texts.execute_on_key("7", count_runs{});
  CHECK(sim.client().verify_copies("texts").differing.size() == 1);
  check_error(error_of([&] { return sim.client().verify_copies("none"); }), partita::errc::no_map,
              {"none"});
}

} // namespace
} // namespace test::audit
