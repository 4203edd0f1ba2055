#include "../support/grid.hpp"

#include <caf/all.hpp>

#include <future>

using namespace test;

namespace {

const auto fail = [](counter&) -> std::int64_t { throw std::runtime_error{"on purpose"}; };

partita::future<std::int64_t> add_in_turn(counters map, int times) {
  std::int64_t last = 0;
  for (int i = 0; i < times; ++i)
    last = co_await map.submit_to_key("a", add{1});
  co_await map.put_async("b", last);
  co_return last;
}

partita::future<errc> block_after_await(counters map) {
  co_await map.put_async("a", 1);
  co_return error_of([&] { return map.get("a"); }).code();
}

partita::future<void> await_inside(caf::event_based_actor* self, partita::future<std::int64_t> call,
                                   std::function<void(bool)> resumed) {
  co_await call.on(self);
  resumed(self->current_mailbox_element() != nullptr &&
          self->current_mailbox_element()->mid.is_response());
}

/// Runs `body` in a scheduled actor, and waits until that has ended.
void in_actor(const partita::node& node, const std::function<void(caf::event_based_actor*)>& body) {
  const caf::scoped_actor self{node.system()};
  // Without an argument, CAF reads a function's empty arguments through a null pointer.
  self->wait_for(node.system().spawn([&](caf::event_based_actor* actor, int) { body(actor); }, 0));
}

} // namespace

TEST_CASE("a future can be read more than once, and through its copies") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("futures");
  auto first = map.submit_to_key("a", [](counter&) { return std::string(100, 'x'); });
  const auto second = first;
  CHECK(first.get().size() == 100);
  CHECK(second.ready());
  const auto taken = std::move(first).get();
  CHECK(taken == second.get());
  check_error(error_of([] { return partita::future<int>{}.get(); }), errc::invalid_argument);
}

TEST_CASE("then passes values and errors on, on a grid thread") {
  grid cluster{GENERATE(1U, 3U)};
  const auto map = cluster.open();
  const auto done = map.submit_to_key("a", add{2});
  done.get();
  CHECK(done.then([](std::int64_t) { return std::this_thread::get_id(); }).get() !=
        std::this_thread::get_id());
  CHECK(done.then([&](auto n) { return map.submit_to_key("b", add{n}); })
            .then([](auto n) { return n + 1; })
            .get() == 3);

  const auto failed = map.submit_to_key("a", fail);
  check_error(error_of([&] { failed.then([](std::int64_t) {}).get(); }), errc::processor_failed,
              {"on purpose"});
  CHECK_FALSE(
      failed.then([](const partita::result<std::int64_t>& r) { return r.has_value(); }).get());
  CHECK(
      failed.then([](std::int64_t) { return 1; }, [](const partita::error&) { return 2; }).get() ==
      2);
  check_error(error_of([&] { done.then([](auto) { throw std::runtime_error{"mine"}; }).get(); }),
              errc::processor_failed, {"continuation", "mine"});
}

TEST_CASE("coroutines await calls and each other") {
  grid cluster{GENERATE(1U, 3U)};
  const auto map = cluster.open();
  const std::array loops{add_in_turn(map, 2000), add_in_turn(map, 2000)};
  CHECK(std::max(loops[0].get(), loops[1].get()) == 4000);
  const auto failing = [](counters m) -> partita::future<void> {
    co_await add_in_turn(m, 1);
    co_await m.submit_to_key("a", fail);
  };
  check_error(error_of([&] { failing(map).get(); }), errc::processor_failed, {"on purpose"});
}

TEST_CASE("a coroutine that nobody waits for ends, and its parameters go with its future") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("counters");
  const auto token = std::make_shared<int>();
  const auto hold = [](counters own, std::shared_ptr<int> /*kept*/) -> partita::future<void> {
    co_await own.submit_to_key("a", add{1});
  };
  for (int round = 0; round < 1000; ++round)
    hold(map, token);
  auto last = hold(map, token);
  CHECK(eventually([&] { return last.ready(); }));
  last = {};
  CHECK(eventually([&] { return token.use_count() == 1; }));
  CHECK(map.get("a") == 1001);
}

TEST_CASE("a blocking call where it could deadlock is a named error at once") {
  grid cluster{GENERATE(1U, 3U)};
  static std::optional<counters> map;
  map = cluster.open();
  const auto blocks = [] { return map->get("a"); };
  for (int i = 0; i < 100; ++i) // on the workers at first, and then on the caller's thread
    check_error(error_of([&] {
                  return map->execute_on_key("a", [](const counter&) { return map->get("b"); });
                }),
                errc::blocking_call, {"counters", "asynchronous"});
  check_error(error_of([&] { return map->put_async("a", 1).then(blocks).get(); }),
              errc::blocking_call);
  CHECK(block_after_await(*map).get() == errc::blocking_call);

  std::vector<errc> codes;
  in_actor(cluster[0], [&](auto*) {
    codes = {error_of(blocks).code(), error_of([] { return map->size(); }).code(),
             error_of([] { return map->get_async("a").get(); }).code()};
  });
  CHECK(codes == std::vector(3, errc::blocking_call));
  map.reset();
}

TEST_CASE("an actor with a thread of its own may block") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("futures");
  const caf::scoped_actor self{node.system()};
  self->wait_for(node.system().spawn<caf::detached>(
                     [&](caf::event_based_actor*, int n) { map.put("a", n); }, 1),
                 node.system().spawn([&](caf::blocking_actor*, int n) { map.put("b", n); }, 2));
  CHECK(map.size() == 2);
}

TEST_CASE("1,000 chains of two calls complete inside the actor that made them") {
  grid cluster{GENERATE(1U, 3U)};
  int inside = 0;
  in_actor(cluster[0], [&](caf::event_based_actor* self) {
    const auto map = cluster.open(); // without waiting
    const auto count = [&inside, self](auto&&) {
      inside += self->current_mailbox_element()->mid.is_response() ? 1 : 0;
    };
    for (const auto& key : keys(1000))
      map.submit_to_key(key, add{1})
          .then(
              self,
              [=](std::int64_t) { map.submit_to_key(key, fail).then(self, [](auto) {}, count); },
              [](auto&) {});
  });
  CHECK(inside == 1000);
  CHECK(cluster.open().size() == 1000);
}

TEST_CASE("a coroutine resumes inside its actor, and is freed if that has quit") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("futures");
  bool was_inside = false;
  in_actor(node, [&](auto* self) {
    await_inside(self, map.submit_to_key("a", add{1}), [&](bool inside) { was_inside = inside; });
  });
  CHECK(was_inside);

  const gate held_up;
  partita::future<void> abandoned;
  in_actor(node, [&](caf::event_based_actor* self) {
    abandoned = await_inside(self, map.submit_to_key("a", wait_at_gate{}),
                             [&](bool) { was_inside = false; });
    self->quit();
  });
  gate::open();
  check_error(error_of([&] { abandoned.get(); }), errc::closed);
  CHECK(was_inside);
}

TEST_CASE("a map that an actor opens in conflict fails its calls") {
  grid cluster{2};
  partita::future<void> write;
  cluster[0].map<std::string, std::int64_t>("contested");
  std::optional<partita::error> refusal;
  in_actor(cluster[1], [&](auto*) {
    try {
      write =
          cluster[1].map<std::string, std::int64_t>("contested", {.backups = 0}).put_async("a", 1);
    } catch (const partita::error& known_already) {
      refusal = known_already;
    }
  });
  check_error(refusal ? *refusal : error_of([&] { write.get(); }), errc::map_conflict);
}

TEST_CASE("a node lives in a user's actor system that was configured for it") {
  caf::actor_system_config plain;
  caf::actor_system unprepared{plain};
  check_error(error_of([&] { return partita::node{unprepared, {}}; }), errc::not_configured,
              {"partita::configure"});

  caf::actor_system_config settings;
  partita::configure(settings);
  caf::actor_system system{settings};
  const partita::node node{system, {}};
  CHECK(&node.system() == &system);
  const auto failure =
      error_of([&] { return node.map<std::string, std::int64_t>("m").execute_on_key("a", fail); });
  const auto converted = to_caf(failure);
  CHECK(converted.code() == static_cast<std::uint8_t>(errc::processor_failed));
  CHECK(system.render(converted) == failure.what());
  system.await_all_actors_done(); // the node's own are not waited for
}

TEST_CASE("a node that waits for its user's actors says so") {
  const log_book log;
  std::optional<partita::node> ending{partita::config{.logger = log.logger()}};
  auto lasting = ending->system().spawn(
      [](caf::event_based_actor*, int) { return caf::behavior{[](int) {}}; }, 0);
  auto owner = std::async(std::launch::async, [&] {
    const bool has_warned = eventually([&] { return log.count("1 of your actors") == 1; });
    caf::anon_send_exit(lasting, caf::exit_reason::user_shutdown);
    return has_warned;
  });
  ending.reset();
  CHECK(owner.get());
}

TEST_CASE("a node may be destroyed inside an actor") {
  caf::actor_system_config settings;
  partita::configure(settings);
  settings.set("scheduler.max-threads", 1);
  caf::actor_system system{settings};
  std::promise<counters> opened;
  system.spawn(
      [&](const std::string& name) {
        opened.set_value(partita::node{system, {}}.map<std::string, std::int64_t>(name));
      },
      std::string{"m"});
  const auto map = opened.get_future().get();
  CHECK(eventually([&] {
    return map.get_async("a")
        .then([](const partita::result<std::optional<std::int64_t>>& r) { return !r.has_value(); })
        .get();
  }));
}

TEST_CASE("a chain is not applied only if none of its calls was") {
  const partita::node node;
  const auto map = node.map<std::string, std::int64_t>("chains");
  const auto fail = [&] { return map.submit_to_key("absent", [](counter& e) { e.edit(); }); };
  const auto outcome_of = [](const auto& chain) {
    return error_of([&] { chain.get(); }).outcome();
  };
  CHECK(outcome_of(fail().then(fail)) == outcome::not_applied);
  CHECK(outcome_of(map.put_async("a", 1).then(fail)) == outcome::unknown);
  const auto write_then_fail = [](counters own,
                                  partita::future<void> failing) -> partita::future<void> {
    co_await own.put_async("a", 2);
    co_await failing;
  };
  CHECK(outcome_of(write_then_fail(map, fail())) == outcome::unknown);
}
