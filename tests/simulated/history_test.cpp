#include "support.hpp"

#include <random>

namespace test {
namespace {

/// An operation on one number, as tests/porcupine knows them.
struct request {
  std::string kind;
  std::int64_t value = 0;
  std::int64_t expected = 0;

  void serialize(auto& ar, unsigned) { ar & kind & value & expected; }
};

std::int64_t number_model(std::int64_t& number, const request& asked) {
  if (asked.kind == "put")
    return number = asked.value, 0;
  if (asked.kind == "add")
    return number += asked.value;
  if (asked.kind == "replace")
    return number == asked.expected ? (number = asked.value, 1) : 0;
  return number;
}

struct number_history : harness::history<request, std::int64_t> {
  operation start(const request& asked) { return begin("n", asked); }
  void at_once(const request& asked, std::int64_t output) { end(start(asked), output); }
  harness::verdict verdict() const { return check(std::int64_t{0}, number_model); }
};

TEST_CASE("histories that are known to be bad are refused") {
  number_history calls;
  SECTION("a stale read") {
    calls.at_once({"put", 1}, 0);
    calls.at_once({"put", 2}, 0);
    calls.at_once({"get"}, 1);
    check_text(calls.verdict().text, {"\"n\"", "#2 test::request{\"get\", 0, 0} -> 1", "gives 2"});
  }
  SECTION("a lost update") {
    const auto first = calls.start({"add", 1});
    calls.at_once({"add", 1}, 1);
    calls.end(first, 1);
  }
  SECTION("a value that comes and goes during one write") {
    calls.start({"put", 1});
    calls.at_once({"get"}, 1);
    calls.at_once({"get"}, 0);
  }
  SECTION("an unknown outcome that applies twice") {
    calls.fail(calls.start({"add", 1}), outcome::unknown);
    calls.at_once({"get"}, 2);
  }
  SECTION("an unknown outcome that applies before it begins") {
    calls.at_once({"get"}, 1);
    calls.start({"add", 1});
  }
  SECTION("a write that shows although it was not applied") {
    calls.fail(calls.start({"put", 1}), outcome::not_applied);
    calls.at_once({"get"}, 1);
  }
  SECTION("a write to another key") {
    calls.end(calls.begin("other", {"put", 1}), 0);
    calls.at_once({"get"}, 1);
  }
  CHECK_FALSE(calls.verdict());
}

TEST_CASE("an unknown outcome may apply long after it was given up, or never") {
  number_history calls;
  calls.fail(calls.start({"add", 1}), outcome::unknown);
  calls.fail(calls.start({"put", 9}), outcome::unknown);
  calls.at_once({"get"}, 0);
  calls.at_once({"get"}, 1);
  CHECK(calls.verdict());
  check_error(error_of([&] { calls.end(0, 1); }), errc::invalid_argument, {"not under way"});
}

TEST_CASE("a long history with many unknown outcomes is decided, and a hopeless one given up") {
  number_history calls;
  std::int64_t number = 0;
  for (int i = 1; i <= 5000; ++i) {
    if (i % 100 == 0) {
      calls.start({"add", 1});
      number += i % 200 == 0 ? 1 : 0;
    }
    calls.at_once({"add", 1}, ++number);
  }
  CHECK(calls.verdict());
  calls.at_once({"get"}, -1);
  check_text(calls.verdict().text, {"not linearizable"});

  for (std::int64_t bit = 1; bit < 40; ++bit)
    calls.begin("hopeless", {"add", std::int64_t{1} << bit});
  calls.end(calls.begin("hopeless", {"get"}), 1);
  check_text(calls.check(std::int64_t{0}, number_model, 1000).text, {"too many orders"});
}

/// Four callers on a number that now and then gives a wrong answer. Gives the history as JSON too.
std::string make_history(number_history& calls, std::mt19937& random) {
  struct open_call {
    std::size_t number;
    request asked;
    int begin;
    std::optional<std::int64_t> output = {};
  };
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  const std::array<std::string, 4> kinds{"get", "put", "add", "replace"};
  std::array<std::optional<open_call>, 4> callers;
  std::vector<std::string> json;
  std::int64_t number = 0;
  const auto write = [&](const open_call& call, const std::string& ending) {
    json.push_back(fmt::format(R"({{"Kind":"{}","Value":{},"Expected":{},"Begin":{}{}}})",
                               call.asked.kind, call.asked.value, call.asked.expected, call.begin,
                               ending));
  };
  for (int time = 0; time < 70; ++time) {
    auto& call = callers.at(random() % callers.size());
    if (!call) {
      const request asked{kinds.at(random() % kinds.size()), below(3), below(3)};
      call = {calls.start(asked), asked, time};
    } else if (below(12) == 0) {
      write(*std::exchange(call, {}), "");
    } else if (!call->output) {
      call->output = number_model(number, call->asked) + (below(15) == 0 ? below(5) - 2 : 0);
    } else {
      calls.end(call->number, *call->output);
      write(*call, fmt::format(R"(,"End":{},"Output":{})", time, *call->output));
      call.reset();
    }
  }
  for (const auto& call : callers)
    if (call)
      write(*call, "");
  return fmt::format("[{}]", fmt::join(json, ","));
}

TEST_CASE("the checker agrees with Porcupine on random histories") {
  constexpr unsigned histories = 2000;
  const partita::apps::child porcupine{{PARTITA_PORCUPINE}};
  unsigned good = 0;
  for (unsigned seed = 0; seed < histories; ++seed) {
    std::mt19937 random{seed};
    number_history calls;
    porcupine.write_line(make_history(calls, random));
    const auto said = calls.verdict();
    INFO("seed " << seed << ": " << said);
    REQUIRE(fmt::to_string(said.holds) == porcupine.read_line());
    good += said.holds ? 1 : 0;
  }
  CHECK(good > histories / 4);
  CHECK(good < histories * 3 / 4);
}

} // namespace
} // namespace test
