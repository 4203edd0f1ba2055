#include "subject.hpp"

#include "jobs.hpp"
#include "windows.hpp"
#include "workbench.hpp"

#include <malloc.h>
#include <nlohmann/json.hpp>
#include <spdlog/logger.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <thread>

namespace partita::apps {
namespace {

using nlohmann::json;
using seconds = std::chrono::duration<double>;

double resident_bytes() {
  double size = 0;
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double trimmed_bytes() {
  static_cast<void>(malloc_trim(0));
  return resident_bytes();
}

json in_milliseconds(clock::duration took) {
  return {{"value", 1000 * seconds{took}.count()}};
}

void nap() {
  std::this_thread::sleep_for(std::chrono::microseconds{500});
}

/// Gives the time at which it was seen to hold.
clock::time_point wait_until(const std::function<bool()>& is_reached,
                             const std::function<void()>& meanwhile = nap) {
  for (const auto deadline = clock::now() + std::chrono::minutes{2}; !is_reached(); meanwhile())
    require(clock::now() < deadline, "the cluster did not get there in two minutes");
  return clock::now();
}

json with_percentiles(double value, std::vector<std::chrono::nanoseconds>& times) {
  const auto percentile = [&](double share) {
    const auto at =
        times.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(times.size()));
    std::ranges::nth_element(times, at);
    return std::chrono::duration<double, std::micro>{*at}.count();
  };
  return {{"value", value},
          {"p50", percentile(0.5)},
          {"p99", percentile(0.99)},
          {"p9999", percentile(0.9999)}};
}

config settings_of(std::size_t index, const std::vector<std::string>& ports,
                   const std::string& with) {
  // A logger with no sink, as members warn when the benchmark's end takes their peers away.
  return {.listen = ports.at(index),
          .seeds = ports,
          .logger = std::make_shared<spdlog::logger>(""),
          .secret = with == "tls" ? "it guards nothing but a benchmark" : "",
          .metrics = with == "metrics" ? metrics_host + ports.at(index) : ""};
}

class subject {
public:
  subject(std::size_t index, const std::vector<std::string>& ports, const std::string& with)
      : node_(settings_of(index, ports, with)) {}

  json answer(const std::string& command, std::chrono::milliseconds span, std::istream& rest) {
    const auto until = clock::now() + span;
    if (command == "load" || command.starts_with("memory"))
      return load(traffic{rest}, command == "memory-after-churn");
    if (command == "calls")
      return calls(until);
    if (command == "stall")
      return stall(until);
    if (command.starts_with("join"))
      return time_join(command == "join-under-load");
    if (command == "leave")
      return time_leave();
    if (command == "reset")
      return time_reset();
    if (command == "recover")
      return time_recovery();
    if (command == "check")
      return check();
    if (command == "job")
      return in_milliseconds(time_job(caller(), rest, until));
    if (command.starts_with("window"))
      return windows(command, span, rest);
    if (command == "start")
      return time_start();
    if (command == "idle")
      return idle(until);
    if (command == "resident")
      return {{"value", trimmed_bytes() / 1e6}};
    throw std::invalid_argument{"no such command: " + command};
  }

private:
  const node& caller() const { return client_ ? *client_ : node_; }

  /// Answers with the bytes that each entry takes.
  json load(const traffic& how, bool churns) {
    if (bench_)
      std::exchange(bench_, nullptr)->destroy();
    client_.reset();
    if (how["from"] == "client")
      client_.emplace(config{.seeds = {node_.self().address}, .role = role::client});
    bench_ = make_workbench(caller(), how);
    const auto entries = static_cast<double>(how.number("entries"));
    const auto before = trimmed_bytes();
    bench_->load();
    if (!churns)
      return {{"value", (trimmed_bytes() - before) / entries}};
    bench_->churn();
    return {{"value", (resident_bytes() - before) / (entries / 10)}};
  }

  json calls(clock::time_point until) {
    const auto start = clock::now();
    auto made = bench_->run(until);
    const auto rate = static_cast<double>(made.calls) / seconds{made.end - start}.count();
    return made.times.empty() ? json{{"value", rate}} : with_percentiles(rate, made.times);
  }

  json windows(const std::string& command, clock::duration span, std::istream& words) {
    std::uint64_t per_second = 0;
    words >> per_second;
    if (command == "window-memory") {
      if (!auctions_)
        (auctions_ = std::make_unique<hot_auctions>(node_, per_second, true))->watch(5 * span);
      return auctions_->watch(span), json{{"value", trimmed_bytes() / 1e6}};
    }
    const auto notes = hot_auctions{node_, per_second, command != "window"}.watch(5 * span);
    if (command == "window")
      return {{"value", static_cast<double>(per_second) *
                            seconds{notes.back().end - notes.front().end} /
                            seconds{notes.back().made - notes.front().made}}};
    std::vector<std::chrono::nanoseconds> delays(notes.size());
    std::ranges::transform(notes, delays.begin(), [](auto& each) { return each.made - each.end; });
    return with_percentiles(1000 * seconds{std::ranges::max(delays)}.count(), delays);
  }

  json stall(clock::time_point until) {
    ++members_struck_;
    return in_milliseconds(bench_->run(until).longest_wait);
  }

  /// From when another member is in until it has its share.
  json time_join(bool under_load) {
    const auto start = wait_until(
        [&, before = node_.members().size()] { return node_.members().size() > before; });
    const auto is_settled = [&] { return node_.health().is_settled(); };
    if (!under_load)
      return in_milliseconds(wait_until(is_settled) - start);
    std::vector<std::chrono::nanoseconds> times;
    const auto call = [&] {
      const auto made = bench_->run(clock::now() + std::chrono::milliseconds{20});
      std::ranges::copy(made.times, back_inserter(times));
    };
    call();
    return with_percentiles(1000 * seconds{wait_until(is_settled, call) - start}.count(), times);
  }

  json time_leave() const {
    const auto start = clock::now();
    require(node_.leave(), "the member could not hand over");
    return in_milliseconds(clock::now() - start);
  }

  /// The lost entries are then written again.
  json time_reset() {
    ++members_struck_;
    const auto start = wait_until([&] { return node_.health().lost_partitions != 0; });
    require(node_.reset_lost_partitions() != 0, "no partition was reset");
    const auto took = clock::now() - start;
    bench_->load();
    return in_milliseconds(took);
  }

  /// Until the last member goes on alone.
  json time_recovery() {
    members_struck_ += node_.members().size() - 1;
    const auto start = wait_until([&] { return !node_.health().has_majority; });
    node_.recover_majority();
    return in_milliseconds(wait_until([&] { return node_.health().is_settled(); }) - start);
  }

  json check() const {
    bench_->check();
    require(node_.stats().repairs == 0, "a backup had to be repaired");
    require(node_.stats().lost_members <= members_struck_,
            "a member was voted out although nothing happened to it");
    return json::object();
  }

  static json time_start() {
    const auto start = clock::now();
    const node fresh{{.listen = "0"}};
    fresh.map<std::string, std::int64_t>("counts").put("Markham", 0);
    return in_milliseconds(clock::now() - start);
  }

  static json idle(clock::time_point until) {
    const auto start = clock::now();
    const auto before = std::clock();
    std::this_thread::sleep_until(until);
    const auto used = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    return {{"value", 100 * used / seconds{clock::now() - start}.count()}};
  }

  node node_;
  std::optional<node> client_;
  std::unique_ptr<workbench> bench_;
  std::unique_ptr<hot_auctions> auctions_;
  std::size_t members_struck_ = 0;
};

} // namespace

void run_subject(std::size_t index, const std::vector<std::string>& ports,
                 const std::string& with) {
  subject member{index, ports, with};
  std::cout << "ready\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::string command;
    std::int64_t milliseconds = 0;
    std::istringstream words{line};
    words >> command >> milliseconds;
    try {
      std::cout << member.answer(command, std::chrono::milliseconds{milliseconds}, words);
    } catch (const std::exception& failure) {
      std::cout << json{{"error", failure.what()}};
    }
    std::cout << '\n' << std::flush;
  }
  std::quick_exit(0); // as all members end together, a hand-over would be wasted
}

} // namespace partita::apps
