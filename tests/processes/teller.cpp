// A program with a node of its own, for the scripts: teller FILE COMMAND

#include "accounts.hpp"

#include <iostream>
#include <thread>

namespace {

using account_map = partita::map<std::int64_t, accounts::account>;
using namespace std::chrono_literals;

constexpr std::int64_t keys = 300;

void wait_for_end_of_input() {
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

/// Prints how many were acknowledged, refused and unknown.
void deposit(const account_map& bank) {
  std::array<std::size_t, 3> counts{};
  std::jthread caller{[&](const std::stop_token& stop) {
    for (std::int64_t next = 0; next < keys || !stop.stop_requested(); ++next) {
      try {
        bank.execute_on_key(next % keys, accounts::deposit{});
        ++counts[0];
      } catch (const partita::error& failure) {
        ++counts[failure.outcome() == partita::outcome::not_applied ? 1 : 2];
      }
      if (next == keys - 1)
        std::cout << "started\n" << std::flush;
      std::this_thread::sleep_for(100us);
    }
  }};
  wait_for_end_of_input();
  caller = {};
  fmt::print("{}\n", fmt::join(counts, " "));
}

/// Prints how many were taken.
void note(const account_map& bank) {
  std::size_t taken = 0;
  for (std::int64_t key = 0; key < keys; ++key) {
    try {
      bank.execute_on_key(key, accounts::note{});
      ++taken;
    } catch (const partita::error& failure) {
      if (failure.outcome() != partita::outcome::not_applied)
        throw;
    }
  }
  fmt::print("{}\n", taken);
}

void print_totals(const account_map& bank) {
  accounts::account total;
  for (const auto& [key, each] : bank.execute_on_entries(partita::builtin::get{})) {
    total.balance += each.value()->balance;
    total.notes += each.value()->notes;
  }
  fmt::print("{} {}\n", total.balance, total.notes);
}

struct own_process {
  static constexpr bool deterministic = true; // which it is not

  void operator()(partita::entry<std::string, std::int64_t>& e) const { e.set(getpid()); }
};

struct own_process_honestly {
  void operator()(partita::entry<std::string, std::int64_t>& e) const { e.set(getpid()); }
};

/// Leaves a map whose copies differ, one that has been repaired, and a job that runs.
void make_trouble(const partita::node& node) {
  node.map<std::string, std::int64_t>("repaired").execute_on_key("key", own_process_honestly{});
  node.map<std::string, std::int64_t>("diverged").execute_on_key("key", own_process{});
  partita::pipeline p;
  p.read(partita::sources::generator(
             [](std::uint64_t) { return std::pair<std::string, std::int64_t>{"last", 1}; },
             {.per_second = 100}))
      .write(partita::sinks::map<std::string, std::int64_t>("ticks"));
  node.submit(p, {.name = "ticker", .snapshot_interval = 50ms});
}

} // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc == 3 ? argv[2] : "";
  const partita::node node{partita::read_config(argc == 3 ? argv[1] : "")};
  const auto bank = node.map<std::int64_t, accounts::account>("accounts");
  if (command == "deposit")
    deposit(bank);
  else if (command == "note")
    note(bank);
  else if (command == "totals")
    print_totals(bank);
  else if (command == "trouble")
    make_trouble(node);
  else
    pause();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
