// Two streaming jobs under every fault. The first generates events, sums them in windows, and puts
// them into a map. The second follows that map's changes, in whatever order they come. What both
// write must be what a sequential model gives.

#include "../support/window_sums.hpp"
#include "scenario.hpp"

namespace soak {
namespace {

namespace windows = partita::windows;
using namespace std::chrono_literals;
using model::number;
using partita::errc;

constexpr number event_count = 120;
constexpr number last_moment = 1'000'000;

/// Up to 30 ms out of order, in bursts.
struct nth_event {
  model::event operator()(std::uint64_t n) const {
    const auto chance = partita::detail::mix(n);
    return {static_cast<number>(chance % 4),
            static_cast<number>(n * 10 + n / 16 * 200 + chance / 4 % 30),
            static_cast<number>(n + 1)};
  }
};

struct keyed_by_value {
  std::pair<number, model::event> operator()(const model::event& e) const { return {e.value, e}; }
};

struct new_value {
  model::event operator()(const partita::event<number, model::event>& c) const {
    return c.value.value_or(model::event{});
  }
};

struct count_it {
  void operator()(partita::entry<number, number>& e, const model::event& /*late*/) const {
    e.set(e.exists() ? e.value() + 1 : 1);
  }
};

class streams_under_faults {
public:
  streams_under_faults(partita::harness::cluster& sim, int backups)
      : sim_(sim),
        events_(sim.client().map<number, model::event>("events",
                                                       {.backups = backups, .journal = 1000})),
        totals_(sim.client().map<number, number>("totals", {.backups = backups})),
        late_(sim.client().map<number, number>("late", {.backups = backups})) {
    for (const auto* name : {"sliding", "sessions", "followed"})
      sums_.emplace(name, sim.client().map<model::window, number>(name, {.backups = backups}));
    while (std::ssize(all_) < event_count)
      all_.push_back(nth_event{}(all_.size()));
  }

  void operator()() {
    const partita::job_options options{.restarts = 100,
                                       .snapshot_interval = 1ms * (20 + sim_.random(300))};
    const auto first = sim_.client().submit(generating(), options);
    const auto second = sim_.client().submit(following(), options);
    sim_.start_faults();
    sim_.advance(1ms * sim_.random(600));
    if (const auto choice = sim_.random(4); choice < 2) {
      const auto& chosen = choice == 0 ? first : second;
      chosen.suspend_async();
      sim_.step(sim_.random(100));
      if (sim_.random(2) == 0)
        chosen.resume_async();
    }
    sim_.advance(800ms);
    sim_.stop_faults();
    sim_.advance(1s);
    sim_.settle();
    if (!sim_.client().health().is_settled() || sim_.client().members().empty())
      return;
    if (finish(first.id(), second.id()))
      check();
    sim_.expect(sim_.check_copies());
  }

private:
  static partita::pipeline generating() {
    partita::pipeline p;
    const auto events =
        p.read(partita::sources::generator(nth_event{}, {.per_second = 100, .count = event_count}))
            .timestamps(model::time_of{}, {.lag = 30ms, .idle_after = std::chrono::years{1}});
    const auto keyed = events.group_by(model::key_of);
    keyed.window(windows::sliding{200ms, 50ms})
        .aggregate(model::sum_of_values)
        .write(model::sink("sliding"));
    keyed.window(windows::session{60ms})
        .aggregate(model::sum_of_values)
        .write(model::sink("sessions"));
    keyed.rolling_aggregate(model::sum_of_values)
        .write(partita::sinks::map<number, number>("totals"));
    events.map(keyed_by_value{}).write(partita::sinks::map<number, model::event>("events"));
    return p;
  }

  partita::pipeline following() {
    using enum partita::changes_from;
    partita::pipeline p;
    const auto [results, late] =
        p.read(partita::sources::changes<number, model::event>(
                   "events", sim_.random(2) == 0 ? start : contents))
            .map(new_value{})
            .timestamps(model::time_of{},
                        {.lag = 1ms * sim_.random(200), .idle_after = 1ms * sim_.random(200)})
            .group_by(model::key_of)
            .window(windows::sliding{300ms, 100ms})
            .aggregate_with_late(model::sum_of_values);
    results.write(model::sink("followed"));
    late.write(partita::sinks::entry_processor<number, number>(
        "late", partita::field<&model::event::value>, count_it{}));
    return p;
  }

  /// False if a job has failed, as it may when a partition is lost for a time.
  bool finish(partita::job_id first_id, partita::job_id second_id) {
    const auto first = sim_.client().find_job(first_id);
    const auto second = sim_.client().find_job(second_id);
    try {
      first.resume();
      second.resume();
      first.join();
      sim_.advance(500ms);
      events_.put(0, {0, last_moment, 0});
      sim_.advance(700ms);
      sim_.expect(second.suspend() ? second.cancel() : (second.join(), false),
                  "a suspended job cannot be cancelled");
      sim_.run_until([end = second.finished()] { return end.ready(); });
      return true;
    } catch (const partita::error& failure) {
      sim_.expect(failure.code() == errc::partition_lost, failure.what());
      second.cancel();
      return false;
    }
  }

  void check() {
    const auto expect_sums = [&](const char* name, const model::sums& expected) {
      sim_.expect(model::contents(sums_.at(name)) == expected,
                  fmt::format("the {} windows are not the model's", name));
    };
    expect_sums("sliding", model::sliding(all_, 200, 50));
    expect_sums("sessions", model::sessions(all_, 60));
    std::map<number, number> totals;
    for (const auto& each : all_)
      totals[each.key] += each.value;
    sim_.expect(model::contents(totals_) == totals, "a rolling sum is wrong");
    for (const auto& [value, count] : model::contents(late_))
      sim_.expect(count == 1 &&
                      std::erase_if(all_, [late = value](auto& e) { return e.value == late; }) == 1,
                  "an event is late twice");
    expect_sums("followed", model::sliding(all_, 300, 100));
    sim_.settle();
    sim_.expect(sim_.staged_writes() == 0, "writes or state are still staged");
  }

  partita::harness::cluster& sim_;
  partita::map<number, model::event> events_;
  partita::map<number, number> totals_;
  partita::map<number, number> late_;
  std::map<std::string, partita::map<model::window, number>> sums_;
  std::vector<model::event> all_;
};

} // namespace

void run_streams(partita::harness::cluster& sim, int backups) {
  streams_under_faults{sim, backups}();
}

} // namespace soak
