// The code that docs/harness.md quotes, apart from the lost update.

#include <partita/harness.hpp>

namespace harness = partita::harness;
using namespace std::chrono_literals;
using accounts = partita::map<std::string, int>;

namespace {

struct deposit {
  int amount = 0;
  int operator()(partita::entry<std::string, int>& e) const { return e.edit() += amount; }
  void serialize(auto& ar, unsigned) { ar & amount; }
};

struct doubler {
  static void process(int item, partita::outbox<int>& out) { out.push(2 * item); }
};

caf::behavior teller(caf::event_based_actor* self, const accounts& bank) {
  return {[=](int amount) {
    auto answer = self->make_response_promise<int>();
    bank.submit_to_key("ada", deposit{amount})
        .then(
            self, [=](int balance) mutable { answer.deliver(balance); },
            [=](const partita::error& e) mutable { answer.deliver(partita::to_caf(e)); });
    return answer;
  }};
}

} // namespace

int main() {
  harness::cluster sim{{.members = 3, .seed = 42}};
  const auto bank = sim.node(0).map<std::string, int>("accounts");
  bank.put("ada", 10);

  const auto update = sim.hold_next({.kind = "update"});
  const auto paid = bank.submit_to_key("ada", deposit{5});
  update.wait(); // the primary has the deposit, and its backup has not
  sim.advance(1s);
  sim.expect(!paid.ready(), "the answer came before the backup had the deposit");
  update.release();
  sim.expect(paid.get() == 15, "the deposit is wrong");

  const auto clerk = sim.node(0).system().spawn(teller, bank);
  const int balance = sim.request<int>(clerk, 5).get();
  sim.expect(balance == 20, "the teller is wrong");

  const harness::test_entry<std::string, int> ada{.key = "ada", .value = 10};
  const auto trial = ada.run(deposit{5});
  sim.expect(trial.result.value() == 15 && trial.change == harness::change::updated, "a deposit");
  sim.expect(ada.check_serialization(deposit{5}));
  sim.expect(ada.check_determinism(deposit{5}));

  sim.expect(harness::test_processor{doubler{}}.input({1, 2}).check({2, 4}));
}
