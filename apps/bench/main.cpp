#include "contest.hpp"
#include "delay_line.hpp"
#include "subject.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

namespace {

using namespace partita::apps;

std::string rounded(double value) {
  if (value >= 999'500)
    return fmt::format("{:.3g}M", value / 1e6);
  return value >= 999.5 ? fmt::format("{:.3g}k", value / 1e3) : fmt::format("{:.3g}", value);
}

void print_row(auto... cells) {
  fmt::print("{:<45} {:<12} {:>8} {:<12} {:<17} {:<22} {}\n", cells...);
  static_cast<void>(std::fflush(stdout));
}

void print_scores(const workload& work, const std::vector<score>& scores) {
  const auto ours = scores.front().value;
  for (const auto& [system, value, least, greatest, times] : scores) {
    std::string ratio;
    if (system.starts_with("with"))
      ratio = fmt::format("{:.1f}% less", 100 * (1 - value / ours));
    else if (system != scores.front().system)
      ratio = work.command == "memory"
                  ? fmt::format("{:.2f}x the size", ours / value)
                  : fmt::format("{:.1f}x as fast", work.is_rate() ? ours / value : value / ours);
    print_row(work.name, system, rounded(value), work.unit,
              fmt::format("{} to {}", rounded(least), rounded(greatest)),
              times ? fmt::format("{} / {} / {}", rounded(times->p50), rounded(times->p99),
                                  rounded(times->p9999))
                    : "",
              ratio);
  }
}

/// With no pattern, all but the survey.
std::vector<workload> matching(const std::vector<std::string>& patterns) {
  const auto matches = [](const std::string& pattern, const workload& work) {
    return fnmatch(pattern.c_str(), work.name.c_str(), FNM_LEADING_DIR) == 0;
  };
  auto rows = all_workloads();
  for (const auto& pattern : patterns)
    if (std::ranges::none_of(rows, std::bind_front(matches, pattern)))
      throw std::invalid_argument{"no workload is called " + pattern + "; --list names them"};
  std::erase_if(rows, [&](const workload& work) {
    return patterns.empty()
               ? work.is_in_survey()
               : std::ranges::none_of(patterns, [&](auto& each) { return matches(each, work); });
  });
  return rows;
}

void run_all(const std::vector<workload>& chosen, const rules& how, const std::string& json_path) {
  std::ofstream file;
  if (!json_path.empty() && (file.open(json_path), !file))
    throw std::system_error{errno, std::generic_category(), "cannot write " + json_path};
  auto rows = nlohmann::json::array();
  print_row("workload", "system", "median", "", "spread", "p50 / p99 / p99.99 us",
            how.peers ? "Partita is" : "");
  contest systems{how};
  for (const auto& work : chosen) {
    const auto scores = systems.run(work);
    print_scores(work, scores);
    for (const auto& each : scores)
      rows.push_back({{"workload", work.name},
                      {"system", each.system},
                      {"value", each.value},
                      {"unit", work.unit}});
  }
  if (file.is_open() && !(file << rows.dump(2) << '\n' << std::flush))
    throw std::runtime_error{"cannot write " + json_path};
}

} // namespace

int main(int argc, char** argv) try {
  CLI::App app{"Times Partita, alone or beside Hazelcast and Ignite.", "./run bench"};
  rules how;
  bool with_peers = false;
  std::string json_path;
  std::vector<std::string> chosen;
  app.add_flag("--peers", with_peers, "Run Hazelcast and Ignite too");
  app.add_option("--json", json_path, "Also write the medians to this file");
  app.add_option("--rounds", how.rounds, "Rounds, most of which take two seconds")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--scale", how.scale, "Multiplies the number of entries")
      ->check(CLI::Range(0.001, 100.0));
  app.add_option("--text", how.text, "Count the words of this folder's files, repeated")
      ->check(CLI::ExistingDirectory);
  double delay = 0;
  app.add_option("--delay", delay, "Milliseconds that each packet takes")
      ->check(CLI::Range(0.01, 100.0));
  bool lists = false;
  app.add_flag("--list", lists, "Name the workloads, and run none");
  app.add_option("WORKLOAD", chosen, "Names, or patterns with *. By default all but the survey");

  std::size_t index = 0;
  std::vector<std::string> ports;
  auto* member = app.add_subcommand("member")->group(""); // how it starts Partita's processes
  std::string with;
  member->add_option("--with", with);
  member->add_option("INDEX", index)->required();
  member->add_option("PORT", ports)->required();

  CLI11_PARSE(app, argc, argv);
  if (with_peers)
    how.peers = PARTITA_PEERS_FOLDER;
  if (delay != 0)
    enter_slow_network(std::chrono::duration<double, std::milli>{delay});
  if (*member)
    run_subject(index, ports, with);
  else if (lists)
    for (const auto& work : matching(chosen.empty() ? std::vector<std::string>{"*"} : chosen))
      fmt::print("{}\n", work.name);
  else
    run_all(matching(chosen), how, json_path);
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return 1;
}
