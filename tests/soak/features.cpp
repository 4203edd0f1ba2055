#include "features.hpp"

#include "scenario.hpp"

namespace soak {
namespace {

using namespace std::chrono_literals;
using cell = partita::entry<int, int>;

constexpr int side_keys = 12;
constexpr std::size_t journal = 4096;

struct itself {
  int operator()(int value) const { return value; }
};
constexpr auto by_value = partita::ordered_index(itself{});

/// Gives whether the entry should have been gone.
struct renew {
  bool operator()(cell& e, int value, std::chrono::milliseconds life) const {
    const bool is_overdue = e.expires_at().value_or(partita::timestamp::max()) <= e.now();
    value % 7 == 0 ? e.remove() : e.set(value);
    if (value % 2 == 0)
      e.expire_after(life);
    return is_overdue;
  }
};

struct renew_offloaded : renew {
  static constexpr bool offload = true;
};

struct swell {
  void operator()(partita::entry<int, std::string>& e) const { e.set(std::string(200'000, 'x')); }
};

} // namespace

side_maps::side_maps(partita::harness::cluster& sim, int backups)
    : sim_(sim),
      leases_(sim, "leases", {.backups = backups, .idle_limit = 4s, .journal = journal}),
      cache_(sim, "cache",
             {.backups = backups, .cache = true, .journal = journal, .max_entries = 4}),
      full_(sim, "full", {.backups = backups, .journal = journal, .max_entries = 6}),
      doomed_(sim.client().map<int, int>("doomed", {.backups = backups, .life = 1s, .journal = 2})),
      ballast_(sim.client().map<int, std::string>("ballast", {.backups = backups, .cache = true})) {
}

void side_maps::step() {
  if (memory_limit_for(sim_.seed()) != 0 && sim_.random(15) == 0) {
    const auto first = static_cast<int>(sim_.random(200));
    ballast_.submit_to_keys(std::views::iota(first, first + 16), swell{});
  }
  const auto& map =
      *std::array{&leases_.map, &leases_.map, &cache_.map, &full_.map, &doomed_}.at(sim_.random(5));
  const auto key = static_cast<int>(sim_.random(side_keys));
  const auto value = static_cast<int>(sim_.random(100));
  const std::chrono::milliseconds life{1 + sim_.random(3000)};
  const auto check = [&sim = sim_](bool is_overdue) {
    sim.expect(!is_overdue, "an expired entry was seen");
  };
  const auto shape = sim_.random(12);
  if (shape < 5)
    map.submit_to_key(key, renew{}, value, life).then(check);
  else if (shape < 7)
    map.submit_to_key(key, renew_offloaded{}, value, life).then(check);
  else if (shape == 7)
    map.put_all_async(
        {{key, value}, {(key + 1) % side_keys, value}, {(key + 2) % side_keys, value}});
  else if (shape == 8)
    map.submit_to_entries(partita::bind(renew{}, value, life), by_value.above(value));
  else if (&map != &doomed_ || std::exchange(is_doomed_, true))
    map.get_async(key);
  else
    destruction_ = map.destroy_async();
}

void side_maps::check() {
  if (sim_.client().health().lost_partitions != 0)
    return;
  check_memory();
  for (auto* each : {&leases_, &cache_, &full_})
    check(*each);
  if (!is_doomed_ || !destruction_.then([] { return true; }, [](auto&) { return false; }).get())
    return;
  sim_.expect(sim_.client().map<int, int>("doomed").size() == 0, "a destroyed map has entries");
}

void side_maps::check_memory() {
  ballast_.clear();
  sim_.settle();
  for (std::size_t member = 0; member < sim_.size(); ++member)
    if (sim_.is_alive(member) && sim_.has_joined(member) && sim_.node(member).health().has_majority)
      sim_.expect(sim_.node(member).stats().memory < 200'000,
                  "memory that is free is still counted");
}

void side_maps::check(watched& each) {
  // An entry may expire at any moment, so what a query gives is held against the events around it.
  const auto& map = each.map;
  sim_.advance(50ms);
  const auto before = each.seen.values;
  std::map<int, std::optional<int>> held;
  for (const auto& [key, value] : map.query(by_value.at_least(0)))
    held[key] = value;
  const auto size = map.size();
  sim_.advance(50ms);
  if (each.seen.was_reset || before != each.seen.values)
    return;
  sim_.expect(size == held.size(), "the index of " + map.name() + " lacks entries");
  for (int key = 0; key < side_keys; ++key)
    sim_.expect(held[key] == each.seen.values[key],
                fmt::format("key {} of {} is not what its events say", key, map.name()));
}

} // namespace soak
