// The program of docs/tutorial.md. With the argument "test" it runs its test.

#include <partita/harness.hpp>

#include <iostream>

namespace harness = partita::harness;

struct show {
  int free_seats = 0;
  std::vector<std::string> guests;

  void serialize(auto& ar, unsigned) { ar & free_seats & guests; }
};

using shows = partita::map<std::string, show>;

struct book {
  std::size_t operator()(partita::entry<std::string, show>& e, const std::string& guest) const {
    if (e.value().free_seats == 0)
      throw std::runtime_error{"sold out"};
    --e.edit().free_seats;
    e.edit().guests.push_back(guest);
    return e.value().guests.size();
  }
};

namespace {

shows open_shows(const partita::node& node) {
  auto all = node.map<std::string, show>("shows");
  all.put_if_absent("Tosca", {.free_seats = 3, .guests = {}});
  return all;
}

void serve() {
  const partita::node node{partita::read_config("")};
  const auto all = open_shows(node);
  for (std::string guest; std::getline(std::cin, guest);) {
    try {
      fmt::print("{} has seat {}\n", guest, all.execute_on_key("Tosca", book{}, guest));
    } catch (const partita::error& e) {
      fmt::print("{}\n", e.what());
    }
  }
}

caf::behavior clerk(caf::event_based_actor* self, const shows& all) {
  return {[=](const std::string& guest) {
    auto answer = self->make_response_promise<std::size_t>();
    all.submit_to_key("Tosca", book{}, guest)
        .then(
            self, [=](std::size_t seat) mutable { answer.deliver(seat); },
            [=](const partita::error& e) mutable { answer.deliver(partita::to_caf(e)); });
    return answer;
  }};
}

void books_once_although_the_primary_dies(harness::cluster& sim) {
  const auto all = open_shows(sim.client());
  const auto desk = sim.client().system().spawn(clerk, all);

  const auto reply = sim.hold_next({.kind = "reply"});
  const auto seat = sim.request<std::size_t>(desk, std::string{"Ada"});
  reply.wait(); // the seat is booked, and the clerk has not heard
  sim.kill(sim.primary_of(all, "Tosca"));
  sim.heal();

  sim.expect(seat.get() == 1, "Ada has another seat");
  sim.expect(all.get("Tosca").value().free_seats == 2, "Ada was booked twice");
}

} // namespace

int main(int argc, char** /*argv*/) {
  if (argc == 1)
    return serve(), 0;
  const auto passed = harness::explore({.seeds = 50, .faults = {harness::fault::skew}},
                                       books_once_although_the_primary_dies);
  return passed ? 0 : 1;
}
