#include "subject.hpp"

#include "features.hpp"
#include "jobs.hpp"
#include "windows.hpp"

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

struct grow_quietly {
  void operator()(entry<std::string, city>& e) const { grow{1}(e); }
};

double resident_bytes() {
  static_cast<void>(malloc_trim(0));
  double size = 0;
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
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
          .leave_timeout = {},
          .secret = with == "tls" ? "it guards nothing but a benchmark" : "",
          .metrics = with == "metrics" ? metrics_host + ports.at(index) : ""};
}

class subject {
public:
  subject(std::size_t index, const std::vector<std::string>& ports, const std::string& with)
      : node_(settings_of(index, ports, with)),
        on_{node_, node_.map<std::string, city>("cities"), {}} {}

  json answer(const std::string& command, std::size_t amount, std::istream& rest) {
    const auto start = clock::now();
    const auto until = start + std::chrono::milliseconds{amount};
    if (command == "sync" || command == "get")
      return blocking(command == "sync", start, until);
    if (command == "async")
      return rate(call_with_futures(on_, until), start);
    if (command == "stall")
      return stall(until);
    if (command == "job")
      return {{"value", 1000 * seconds{time_job(node_, rest, until)}.count()}};
    if (command == "feature")
      return feature(rest, amount);
    if (command.starts_with("window"))
      return windows(command, until - start, rest);
    if (command == "join")
      return time_join();
    if (command == "coroutines")
      return rate(call_from_coroutines(on_, until), start);
    if (command == "actor-sync")
      return rate(call_from_actors(on_, 2, 1, until), start);
    if (command == "actor-async")
      return rate(call_from_actors(on_, 1, 256, until), start);
    if (command == "scan")
      return scan(start, until);
    if (command == "load" || command == "memory")
      return load(amount);
    if (command == "check")
      return check();
    if (command == "start")
      return time_start();
    if (command == "idle")
      return idle(until);
    if (command == "resident")
      return {{"value", resident_bytes() / 1e6}};
    throw std::invalid_argument{"no such command: " + command};
  }

private:
  /// Answers with the bytes that each entry takes.
  json load(std::size_t count) {
    constexpr std::size_t batch = 20'000;
    on_.cities.clear();
    increments_ = 0;
    on_.keys.clear();
    while (on_.keys.size() < count)
      on_.keys.push_back(fmt::format("city-{}", on_.keys.size()));
    const auto before = resident_bytes();
    for (std::size_t first = 0; first < count; first += batch)
      on_.cities.put_all(on_.keys | std::views::drop(first) | std::views::take(batch) |
                         std::views::transform([](const std::string& key) {
                           return std::pair{key, city{key, "Ontario", 0}};
                         }));
    return {{"value", (resident_bytes() - before) / static_cast<double>(count)}};
  }

  json blocking(bool writes, clock::time_point start, clock::time_point until) {
    auto times = call_from_two_threads(on_, writes, until);
    increments_ += writes ? times.size() : 0;
    return with_percentiles(static_cast<double>(times.size()) / seconds{until - start}.count(),
                            times);
  }

  json rate(std::size_t calls, clock::time_point start) {
    increments_ += calls;
    return {{"value", static_cast<double>(calls) / seconds{clock::now() - start}.count()}};
  }

  json feature(std::istream& words, std::size_t milliseconds) {
    std::string name;
    std::size_t entries = 0;
    words >> name >> entries;
    if (!features_)
      features_ = std::make_unique<feature_rounds>(node_, name, entries);
    return {{"value", features_->run(clock::now() + std::chrono::milliseconds{milliseconds})}};
  }

  json windows(const std::string& command, clock::duration span, std::istream& words) {
    std::uint64_t per_second = 0;
    words >> per_second;
    if (command == "window-memory") {
      if (!auctions_)
        (auctions_ = std::make_unique<hot_auctions>(node_, per_second, true))->watch(5 * span);
      return auctions_->watch(span), json{{"value", resident_bytes() / 1e6}};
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
    clock::duration longest{};
    ++members_struck_;
    increments_ += call_with_futures(on_, until, &longest);
    return {{"value", 1000 * seconds{longest}.count()}};
  }

  /// From when another member is in until it has its share.
  json time_join() const {
    const auto wait_until = [](const auto& is_reached) {
      for (const auto deadline = clock::now() + std::chrono::minutes{2}; !is_reached();) {
        if (clock::now() > deadline)
          throw std::runtime_error{"the new member did not get its share"};
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
      }
      return clock::now();
    };
    const auto start = wait_until(
        [&, before = node_.members().size()] { return node_.members().size() > before; });
    const auto end = wait_until([&] { return node_.health().is_settled(); });
    return {{"value", 1000 * seconds{end - start}.count()}};
  }

  json scan(clock::time_point start, clock::time_point until) {
    int scans = 0;
    for (; scans == 0 || clock::now() < until; ++scans) {
      if (const auto failure = on_.cities.execute_on_entries(grow_quietly{}).first_error())
        throw error{*failure};
      increments_ += on_.keys.size();
    }
    return {{"value", 1000 * seconds{clock::now() - start}.count() / scans}};
  }

  json check() const {
    std::int64_t total = 0;
    for (const auto& [key, population] : on_.cities.execute_on_entries(
             [](const entry<std::string, city>& e) { return e.value().population; }))
      total += population.value();
    if (std::cmp_not_equal(total, increments_) || node_.stats().repairs != 0)
      throw std::runtime_error{fmt::format("{} increments, but a total of {} and {} repairs",
                                           increments_, total, node_.stats().repairs)};
    if (node_.stats().lost_members > members_struck_)
      throw std::runtime_error{"a member was voted out although nothing happened to it"};
    return json::object();
  }

  static json time_start() {
    const auto start = clock::now();
    const node fresh{{.listen = "0"}};
    fresh.map<std::string, city>("cities").put("Markham", {});
    return {{"value", 1000 * seconds{clock::now() - start}.count()}};
  }

  static json idle(clock::time_point until) {
    const auto start = clock::now();
    const auto before = std::clock();
    std::this_thread::sleep_until(until);
    const auto used = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
    return {{"value", 100 * used / seconds{clock::now() - start}.count()}};
  }

  node node_;
  target on_;
  std::unique_ptr<feature_rounds> features_;
  std::unique_ptr<hot_auctions> auctions_;
  std::size_t increments_ = 0;
  std::size_t members_struck_ = 0;
};

} // namespace

void run_subject(std::size_t index, const std::vector<std::string>& ports,
                 const std::string& with) {
  subject member{index, ports, with};
  std::cout << "ready\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::string command;
    std::size_t amount = 0;
    std::istringstream words{line};
    words >> command >> amount;
    try {
      std::cout << member.answer(command, amount, words);
    } catch (const std::exception& failure) {
      std::cout << json{{"error", failure.what()}};
    }
    std::cout << '\n' << std::flush;
  }
}

} // namespace partita::apps
