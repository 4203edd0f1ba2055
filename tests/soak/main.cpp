#include "scenario.hpp"

#include <CLI/CLI.hpp>

#include <atomic>
#include <fstream>
#include <sstream>
#include <thread>

namespace {

namespace harness = partita::harness;

/// The seed also picks the members, the backups and the partitions.
harness::exploration run(std::uint64_t seed, void (*scenario)(harness::cluster&, int)) {
  const auto backups = static_cast<int>(seed / 6 % 3);
  return harness::explore({.cluster = {.members = 2 + seed % 6,
                                       .seed = seed,
                                       .settings = {.partitions = 3 + seed / 18 % 5,
                                                    .memory_limit = soak::memory_limit_for(seed)}},
                           .seeds = 1,
                           .most_faults = 8,
                           .report = nullptr},
                          [&](harness::cluster& sim) { scenario(sim, backups); });
}

} // namespace

int main(int argc, char** argv) try {
  CLI::App app{"Runs the grid in the harness under random faults.", "./run soak"};
  std::uint64_t first = 0;
  std::uint64_t seeds = 100'000;
  unsigned threads = std::max(1U, std::thread::hardware_concurrency());
  std::string trace_path;
  auto* scenario = soak::run_calls;
  app.add_flag_callback(
      "--jobs", [&] { scenario = soak::run_job; }, "Run a job in place of the calls");
  app.add_flag_callback(
         "--features", [&] { scenario = soak::run_features; },
         "Give the maps expiry, events, limits, neighbors and slow work")
      ->excludes("--jobs");
  app.add_flag_callback(
         "--streams", [&] { scenario = soak::run_streams; }, "Run windowed streams")
      ->excludes("--jobs", "--features");
  app.add_option("--first", first, "The first seed");
  app.add_option("--seeds", seeds, "How many")->capture_default_str();
  app.add_option("--threads", threads)->check(CLI::Range(1, 1024));
  app.add_option("--trace", trace_path, "Write a failure's whole trace to this file");
  CLI11_PARSE(app, argc, argv);

  std::atomic<std::uint64_t> taken = 0;
  std::atomic<bool> has_failed = false;
  const auto work = [&] {
    for (auto next = taken++; next < seeds && !has_failed; next = taken++) {
      const auto found = run(first + next, scenario);
      if (!found.failure || has_failed.exchange(true))
        continue;
      std::cout << found.failure->text();
      if (!trace_path.empty())
        std::ofstream{trace_path} << found.failure->trace;
    }
  };
  {
    std::vector<std::jthread> workers;
    while (workers.size() < threads)
      workers.emplace_back(work);
  }
  if (!has_failed)
    fmt::print("Seeds {} to {} pass.\n", first, first + seeds - 1);
  return has_failed ? 1 : 0;
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return 1;
}
