#include "../support/catch.hpp"

#include <partita/cluster/routing/lane.hpp>

using namespace partita::detail;
using namespace test;

namespace {

struct named_call final : call {
  void take(std::string_view /*result*/) override {}
  void finish(std::optional<partita::error> /*failure*/) noexcept override {}

  char name = '?';
};

call_ptr make(char name, int caller = 0, std::chrono::seconds deadline = 10s,
              bool is_bulk = false) {
  auto made = std::make_shared<named_call>();
  made->name = name;
  made->caller = static_cast<caller_id>(caller);
  made->deadline = instant{deadline};
  made->holds_turn = is_bulk;
  return made;
}

char name_of(const call_ptr& what) {
  return dynamic_cast<named_call&>(*what).name;
}

/// Writes down each call as its name, number and floor.
struct recorder final : lane::outlet {
  bool send(const call_ptr& what, call_number number, call_number floor) override {
    if (has_room)
      sent += name_of(what) + std::to_string(steps_between({}, number)) +
              std::to_string(steps_between({}, floor)) + ' ';
    return has_room;
  }
  std::string news() { return std::exchange(sent, {}); }

  bool has_room = true;
  std::string sent;
};

} // namespace

TEST_CASE("calls carry the lowest number that is unanswered") {
  lane calls;
  recorder out;
  calls.submit(make('a'), out);
  calls.submit(make('b'), out);
  CHECK(name_of(calls.take(call_number{1})) == 'b');
  calls.submit(make('c'), out);
  CHECK(name_of(calls.take(call_number{0})) == 'a');
  CHECK(calls.take(call_number{0}) == nullptr);
  calls.submit(make('d'), out);
  CHECK(out.news() == "a00 b10 c20 d32 ");
}

TEST_CASE("a call that was turned away goes again under its number, before later ones") {
  lane calls;
  recorder out;
  calls.submit(make('a'), out);
  calls.turn_away(call_number{0});
  calls.submit(make('b'), out);
  CHECK(out.news() == "a00 ");
  CHECK(calls.tick(instant{}, out).empty());
  CHECK(out.news() == "a00 b10 ");
}

TEST_CASE("a late call may have applied only if an attempt is out") {
  lane calls;
  recorder out;
  calls.submit(make('a', 0, 1s), out);
  calls.submit(make('b', 0, 1s), out);
  calls.turn_away(call_number{1});
  out.has_room = false;
  calls.submit(make('c', 0, 1s), out);
  calls.submit(make('d', 0, 2s), out);

  std::string late;
  for (const auto& [what, was_sent] : calls.tick(instant{1s}, out))
    late += {name_of(what), was_sent ? '?' : '-'};
  CHECK(late == "a?b-c-");
  CHECK(calls.tick(instant{2s}, out).size() == 1);
  CHECK(calls.is_idle());
}

TEST_CASE("a call that is sent again may have applied, and is not given to a third primary") {
  lane calls;
  recorder out;
  calls.submit(make('a'), out);
  CHECK(calls.retry_all(true).empty());
  calls.submit(make('b'), out);
  calls.tick(instant{}, out);
  CHECK(out.news() == "a00 a00 b10 ");
  CHECK(name_of(calls.retry_all(true).at(0).what) == 'a');
  calls.tick(instant{}, out);
  calls.turn_away(call_number{1});
  CHECK(calls.tick(instant{10s}, out).at(0).was_sent);
}

TEST_CASE("a bulk call holds back its own caller's later calls, and nobody else's") {
  lane calls;
  recorder out;
  calls.submit(make('S', 1, 10s, true), out);
  calls.submit(make('a', 1), out);
  calls.submit(make('T', 1, 10s, true), out);
  calls.submit(make('b', 1, 20s), out);
  calls.submit(make('x', 2, 20s), out);
  calls.resume(calls.take(call_number{0}), out);
  CHECK(out.news() == "S00 x10 S21 ");

  calls.end_turn(calls.take(call_number{2})->caller, out);
  CHECK(out.news() == "a31 T41 ");
  CHECK(calls.tick(instant{10s}, out).size() == 2);
  CHECK(out.news() == "b51 ");
}
