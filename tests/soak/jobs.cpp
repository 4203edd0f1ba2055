// A job with every kind of edge and sink, under every fault. It must end, its sinks must show one
// whole run or none, and nothing of it may stay staged.

#include "scenario.hpp"

namespace soak {
namespace {

namespace harness = partita::harness;
using namespace std::chrono_literals;
using pair = std::pair<int, int>;
using partita::errc;

constexpr int entries = 60;
constexpr int groups = 7;

struct group_of {
  int operator()(const pair& item) const { return item.first % groups; }
};

struct deposit {
  void operator()(partita::entry<int, int>& e, const pair& item) const {
    e.set((e.exists() ? e.value() : 0) + item.second);
  }
};

int sum_of(int group) {
  int sum = 0;
  for (int key = group; key < entries; key += groups)
    sum += key;
  return sum;
}

class job_under_faults {
public:
  job_under_faults(harness::cluster& sim, int backups)
      : sim_(sim),
        input_(sim.client().map<int, int>("input", {.backups = backups})),
        sums_(sim.client().map<int, std::int64_t>("sums", {.backups = backups})),
        deposits_(sim.client().map<int, int>("deposits", {.backups = backups})) {
    for (int key = 0; key < entries; ++key)
      input_.put(key, key);
  }

  void operator()() {
    partita::pipeline p;
    const auto items = p.read(partita::sources::map<int, int>("input"));
    items.write(partita::sinks::entry_processor<int, int>("deposits", group_of{}, deposit{}));
    const auto sums = items.group_by(group_of{})
                          .aggregate(partita::aggregates::summing{partita::field<&pair::second>});
    sums.write(partita::sinks::map<int, std::int64_t>("sums"));
    const auto sorted = sums.sort().write(partita::sinks::submitter{});

    sim_.start_faults();
    const auto job = sim_.client().submit(p, {.restarts = 100});
    const bool is_cancelled = sim_.random(8) == 0 && cancel(job);
    sim_.run_until([end = job.finished()] { return end.ready(); });
    sim_.stop_faults();
    sim_.advance(11s);
    sim_.settle();

    try {
      const auto all = job.collect(sorted);
      sim_.expect(!is_cancelled && all.size() == groups, "the submitter has the wrong items");
      for (int group = 0; const auto& [key, sum] : all)
        sim_.expect(sum == sum_of(key) && key == group++, "the submitter has a wrong sum");
    } catch (const partita::error& failure) {
      sim_.expect(failure.code() == errc::cancelled || failure.code() == errc::member_lost ||
                      failure.code() == errc::partition_lost || failure.code() == errc::timeout,
                  failure.what());
    }
    if (const auto health = sim_.client().health();
        health.is_settled() && !sim_.client().members().empty())
      check_sinks(job.id(), is_cancelled);
    sim_.expect(sim_.check_copies());
  }

private:
  bool cancel(const partita::job& job) try {
    sim_.step(sim_.random(300));
    return job.cancel();
  } catch (const partita::error&) {
    return false;
  }

  void check_sinks(partita::job_id id, bool is_cancelled) {
    const auto again = sim_.client().find_job(id);
    sim_.run_until([end = again.finished()] { return end.ready(); });
    if (sim_.client().jobs().empty()) // it was never recorded
      return sim_.expect(sums_.size() + deposits_.size() == 0, "a job with no record has written");
    const auto report = again.report();
    const bool has_completed = report.status == partita::job_status::completed;
    sim_.expect(has_completed ? !is_cancelled
                              : report.failure && (report.failure->code() == errc::cancelled ||
                                                   report.failure->code() == errc::partition_lost),
                report.failure ? report.failure->what() : "a cancelled job has completed");
    for (int group = 0; group < groups; ++group) {
      const auto is_right = [&](const auto& value) {
        if (has_completed)
          return value == sum_of(group);
        return !value || (report.committed_run && *value <= sum_of(group)); // a partition was lost
      };
      sim_.expect(is_right(sums_.get(group)) && is_right(deposits_.get(group)),
                  fmt::format("group {} is not the result of one run", group));
    }
    sim_.settle();
    // A partition that is lost while the job is cleared away keeps its share. That takes no lost
    // member if all are leaving.
    const bool has_met_a_loss = sim_.client().stats().lost_members != 0 ||
                                (report.failure && report.failure->code() == errc::partition_lost);
    const bool is_clean = has_completed || !has_met_a_loss;
    sim_.expect(!is_clean || sim_.staged_writes() == 0, "writes are still staged");
  }

  harness::cluster& sim_;
  partita::map<int, int> input_;
  partita::map<int, std::int64_t> sums_;
  partita::map<int, int> deposits_;
};

} // namespace

void run_job(harness::cluster& sim, int backups) {
  job_under_faults{sim, backups}();
}

} // namespace soak
