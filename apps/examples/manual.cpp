// The code that the pages under docs/ quote.

#include <partita/partita.hpp>

#include <caf/all.hpp>

#include <source_location>

using account = partita::entry<std::string, std::int64_t>;
using accounts = partita::map<std::string, std::int64_t>;

struct withdraw {
  std::int64_t operator()(account& e, std::int64_t amount) const {
    if (e.value() < amount)
      throw std::runtime_error{"not enough money"};
    return e.edit() -= amount;
  }
};

struct deposit {
  std::int64_t amount = 0;

  void operator()(account& e) const { e.set((e.exists() ? e.value() : 0) + amount); }
  void serialize(auto& ar, unsigned) { ar & amount; }
};

PARTITA_REGISTER(withdraw, "withdraw");
PARTITA_REGISTER_MAP(std::string, std::int64_t);

struct greeter { // a processor: an actor on a member
  std::size_t member, index;
  void complete(partita::outbox<std::string>& out) const {
    out.push(fmt::format("{}/{}", member, index));
  }
};

struct greeters { // a supplier: serialized and sent to one member
  std::size_t member = 0;
  std::vector<greeter> get(std::size_t count) const {
    std::vector<greeter> made;
    while (made.size() < count)
      made.push_back({member, made.size()});
    return made;
  }
  void serialize(auto& ar, unsigned) { ar & member; }
};

struct greeters_by_member { // a meta-supplier: runs on the coordinator
  static auto get(std::span<const partita::member>) {
    return [](const partita::member& m) { return greeters{m.index}; };
  }
};

struct collect_fee {
  static void init(const partita::processor_context& context) {
    const auto bank = context.map<std::string, std::int64_t>("accounts");
    context.wait_for(bank.submit_to_key("ada", withdraw{}, 1));
  }
  void complete() {}
};

namespace {

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds)
    throw std::logic_error{fmt::format("line {} is wrong", where.line())};
}

void use_processors(const accounts& bank) {
  bank.put_all({{"ada", 100}, {"bob", 5}});
  const std::int64_t left = bank.execute_on_key("ada", withdraw{}, 30);
  expect(left == 70);

  const auto results = bank.execute_on_keys({"ada", "bob"}, withdraw{}, 10);
  for (const auto& [owner, result] : results)
    if (!result.has_value())
      fmt::print("{}: {}\n", owner, result.error().what());
  expect(results.at("ada").value() == 60 && !results.at("bob").has_value());

  const std::vector<std::pair<std::string, deposit>> wages{{"eve", {20}}, {"tom", {30}}};
  bank.execute_on_each(wages);
  expect(bank.get("tom") == 30);

  const auto is_rich = [](const std::string&, std::int64_t balance) { return balance >= 50; };
  bank.execute_on_entries(partita::bind(withdraw{}, 10), is_rich);
  expect(bank.get("ada") == 50 && bank.get("bob") == 5);

  try {
    bank.with_timeout(std::chrono::seconds{1}).execute_on_key("bob", withdraw{}, 10);
  } catch (const partita::error& e) {
    if (e.outcome() == partita::outcome::not_applied)
      fmt::print("Nothing was withdrawn: {}\n", e.what());
  }
}

partita::future<std::int64_t> withdraw_twice(accounts bank) {
  co_await bank.submit_to_key("ada", withdraw{}, 1);
  co_return co_await bank.submit_to_key("ada", withdraw{}, 1);
}

void use_futures(const accounts& bank) {
  const auto receipt = bank.submit_to_key("ada", withdraw{}, 1).then([](std::int64_t left) {
    return fmt::format("{} left", left);
  });
  expect(receipt.get() == "49 left" && withdraw_twice(bank).get() == 47);
}

partita::future<void> pay_out(caf::event_based_actor* self, accounts bank, std::string owner,
                              std::int64_t amount) {
  auto answer = self->make_response_promise<std::int64_t>();
  try {
    answer.deliver(co_await bank.submit_to_key(owner, withdraw{}, amount).on(self));
  } catch (const partita::error& e) {
    answer.deliver(partita::to_caf(e));
  }
}

caf::behavior teller(caf::event_based_actor* self, const accounts& bank) {
  return {[=](const std::string& owner, std::int64_t amount) {
    pay_out(self, bank, owner, amount);
    return caf::delegated<std::int64_t>{};
  }};
}

void use_actors() {
  caf::actor_system_config settings;
  partita::configure(settings);
  caf::actor_system system{settings};
  const partita::node node{system, partita::config{}};
  const auto bank = node.map<std::string, std::int64_t>("accounts");

  bank.put("ada", 10);
  const caf::scoped_actor self{system};
  self->request(system.spawn(teller, bank), caf::infinite, "ada", std::int64_t{3})
      .receive([](std::int64_t left) { expect(left == 7); },
               [](const caf::error&) { expect(false); });
}

void use_jobs(const partita::node& node) {
  partita::dag dag;
  const auto greet = dag.vertex("greet", greeters_by_member{}).local_parallelism(2);
  const std::vector<std::string> greetings = node.submit(dag).collect(greet);
  expect(greetings == std::vector<std::string>{"0/0", "0/1"});

  dag.vertex("fee", partita::meta_supplier::force_total_parallelism_one(collect_fee{}, "ada"));
  node.submit(dag).join();
  expect(node.map<std::string, std::int64_t>("accounts").get("ada") == 46);
}

[[maybe_unused]] void start_from_a_file() {
  const partita::node node{partita::read_config("/etc/partita/partita.toml")};
}

[[maybe_unused]] void join_a_cluster() {
  const partita::node node{{
      .listen = "127.0.0.1:5701",
      .seeds = {"127.0.0.1:5701", "127.0.0.1:5702", "127.0.0.1:5703"},
  }};

  const auto watch = node.watch_members([](const partita::member_event& event) {
    if (event.what == partita::member_event::kind::lost)
      fmt::print("{} is gone\n", to_string(event.who));
  });
  if (node.health().is_safe_to_stop)
    fmt::print("Every partition here has another copy\n");
}

} // namespace

int main() try {
  const partita::node node;
  const auto bank = node.map<std::string, std::int64_t>("accounts");
  use_processors(bank);
  use_futures(bank);
  use_actors();
  use_jobs(node);
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
