#include "support.hpp"

namespace test {
namespace {

using harness::change;
using given = harness::test_entry<std::string, std::int64_t>;

struct forgets_its_field {
  std::int64_t amount = 0;
  void operator()(counter& e) const { e.edit() += amount; }
  void serialize(auto& /*ar*/, unsigned) {}
};

struct other_on_backups : add {
  static add backup() { return {2}; }
};

struct half_saved {
  int saved = 0;
  int unsaved = 0;
  bool operator==(const half_saved&) const = default;
  void serialize(auto& ar, unsigned) { ar & saved; }
};

TEST_CASE("the kit gives a processor's result and change") {
  const given absent{.key = "a"};
  const given ten{.key = "a", .value = 10};
  const auto added = absent.run(add{5});
  CHECK(std::tuple{added.result.value(), added.change, added.after} ==
        std::tuple{5, change::added, 5});
  CHECK(ten.run(add{5}).change == change::updated);
  CHECK(ten.run(partita::builtin::get{}).change == change::none);
  CHECK(ten.run(partita::builtin::erase{}).change == change::removed);
  CHECK(ten.run([](const counter& e) { return e.now(); }).result.value() == harness::start_of_time);

  const auto thrown = ten.run(
      [](counter& e, const std::string& why) {
        e.edit() = 0;
        throw std::runtime_error{why};
      },
      "no money");
  check_error(thrown.result.error(), errc::processor_failed, {"no money"});
  CHECK(std::pair{thrown.change, thrown.after} == std::pair{change::none, ten.value});
}

TEST_CASE("the kit finds what does not survive serialization") {
  const given ten{.key = "a", .value = 10};
  CHECK(ten.check_serialization(add{5}));
  check_text(ten.check_serialization(forgets_its_field{5}).text,
             {"leaves 15", "serialized it leaves 10"});
  const harness::test_entry<int, half_saved> half{.value = half_saved{}};
  check_text(half.check_serialization([](auto& e) { e.edit().unsaved = 1; }).text,
             {"new value test::half_saved{0} is another"});
}

TEST_CASE("the kit finds a processor that is not deterministic") {
  const given ten{.key = "a", .value = 10};
  CHECK(ten.check_determinism([](counter& e) {
    e.set(e.now().time_since_epoch().count() + static_cast<std::int64_t>(e.random() % 1000));
  }));
  CHECK_FALSE(ten.check_determinism(
      [](counter& e) { e.set(std::chrono::steady_clock::now().time_since_epoch() / 1ms); }));
  check_text(ten.check_determinism(other_on_backups{}).text,
             {"leaves 11", "on a backup it leaves 12"});
  check_text(
      ten.check_determinism([](counter& e) { e.expire_at(std::chrono::system_clock::now()); }).text,
      {"again it leaves 10 until"});
}

TEST_CASE("the kit vouches for no processor that it could not run") {
  const auto reach = [](counter& e) { e.neighbor<int, int>("others", 1).set(1); };
  CHECK_FALSE(given{}.check_determinism(reach));
  check_text(given{}.check_serialization(reach).text, {"neighbor", "harness::cluster"});
}

} // namespace
} // namespace test
