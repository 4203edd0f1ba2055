// Five real members count under kill -9, SIGSTOP and splits, and Porcupine checks what they saw.
// With etcd, that is frozen and cut off too. tests/scripts/chaos.sh makes their network.

#include "../../apps/support/child.hpp"

#include <partita/partita.hpp>

#include <CLI/CLI.hpp>
#include <spdlog/logger.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

namespace {

using namespace std::chrono_literals;
using partita::apps::child;
using std::chrono::steady_clock;
using counters = partita::map<std::int64_t, std::int64_t>;

constexpr std::size_t members = 5;
/// In the private mount that the script makes.
constexpr std::string_view logs = "/run/histories";

/// The same in every process.
std::int64_t now() {
  return steady_clock::now().time_since_epoch().count();
}

constexpr const char* etcd_url = "http://10.0.1.100:2379";

std::string address_of(std::size_t index) {
  return fmt::format("10.0.0.{}:5701", index + 1);
}

partita::config settings(bool with_etcd) {
  partita::config made{.insecure = with_etcd,
                       .logger = std::make_shared<spdlog::logger>(""),
                       .leave_timeout = {},
                       .secret = "the links of this test have TLS"};
  if (with_etcd)
    made.etcd = {etcd_url};
  while (!with_etcd && made.seeds.size() < members)
    made.seeds.push_back(address_of(made.seeds.size()));
  return made;
}

std::int64_t add(const counters& map, std::int64_t key, std::int64_t amount) {
  if (amount == 0)
    return map.get(key).value_or(0);
  return map.execute_on_key(key, [](partita::entry<std::int64_t, std::int64_t>& e) {
    e.set(e.exists() ? e.value() + 1 : 1);
    return e.value();
  });
}

/// Writes "KEY AMOUNT BEGIN" before each call, and after it " END OUTPUT" if it has one. A call
/// that was not applied gets the end 0.
void call_and_log(const std::stop_token& stop, const counters& map, const std::string& path) {
  std::ofstream log{path};
  for (std::mt19937_64 random{static_cast<std::uint64_t>(now())}; !stop.stop_requested();) {
    // The keys move on every second, which keeps the history of each short.
    const auto key = now() / 1'000'000'000 * 8 + static_cast<std::int64_t>(random() % 8);
    const std::int64_t amount = random() % 3 == 0 ? 0 : 1;
    log << '\n' << key << ' ' << amount << ' ' << now() << std::flush;
    try {
      const auto output = add(map, key, amount);
      log << ' ' << now() << ' ' << output << std::flush;
    } catch (const partita::error& failure) {
      log << (failure.outcome() == partita::outcome::not_applied ? " 0 0" : "") << std::flush;
    }
    std::this_thread::sleep_for(1ms);
  }
}

void serve(std::size_t index, bool with_etcd) {
  auto own = settings(with_etcd);
  own.listen = address_of(index);
  const partita::node node{own};
  const auto map = node.map<std::int64_t, std::int64_t>("counters");
  std::vector<std::jthread> callers;
  while (callers.size() < 2)
    callers.emplace_back(call_and_log, map, fmt::format("{}/{}-{}", logs, index, now()));
  for (std::string line; std::getline(std::cin, line);) {
    if (line == "stop")
      callers.clear();
    std::cout << (node.health().is_settled() && node.members().size() == members) << '\n'
              << std::flush;
  }
}

class ordeal {
public:
  ordeal(std::uint64_t seed, bool with_etcd) : random_(seed) {
    if (with_etcd)
      start_etcd();
    std::filesystem::create_directories(logs);
    for (std::size_t index = 0; index < members; ++index)
      start(index);
    wait_until_whole();
  }

  void strike() {
    const auto victim = random_() % members;
    const auto lasts =
        std::chrono::milliseconds{random_() % 2 == 0 ? random_() % 300 : 2000 + random_() % 1000};
    const auto kind = random_() % (etcd_ ? 6 : 4);
    if (kind >= 4) {
      trouble_etcd(kind == 4, victim, lasts);
    } else if (kind < 2) {
      running_.at(victim)->signal(SIGKILL);
      start(victim);
    } else if (kind == 2) {
      running_.at(victim)->signal(SIGSTOP);
      std::this_thread::sleep_for(lasts);
      running_.at(victim)->signal(SIGCONT);
    } else {
      const std::set apart{victim, random_() % members};
      plug("port", apart, "apart");
      std::this_thread::sleep_for(lasts);
      plug("port", apart, "whole");
    }
    wait_until_whole();
  }

  /// Reads every key once more, and has each one's history checked.
  void check() const {
    auto own = settings(etcd_.has_value());
    own.role = partita::role::client;
    const auto histories = read_logs(partita::node{own});
    const child judge{{PARTITA_PORCUPINE}};
    std::size_t calls = 0;
    for (const auto& [key, operations] : histories) {
      judge.write_line(fmt::format("[{}]", fmt::join(operations, ",")));
      if (judge.read_line() != "true")
        throw std::runtime_error{
            fmt::format("key {} is not linearizable: [{}]", key, fmt::join(operations, ","))};
      calls += operations.size();
    }
    fmt::print("{} calls to {} keys are linearizable.\n", calls, histories.size());
  }

private:
  void start(std::size_t index) {
    running_.at(index).emplace(std::vector<std::string>{
        "ip", "netns", "exec", fmt::format("member{}", index), partita::apps::own_program(),
        "--member", std::to_string(index), etcd_ ? "--etcd=true" : "--etcd=false"});
  }

  void start_etcd() {
    etcd_.emplace(std::vector<std::string>{"etcd", "--data-dir=/run/etcd", "--logger=zap",
                                           "--log-outputs=/run/etcd.log",
                                           fmt::format("--listen-client-urls={}", etcd_url),
                                           fmt::format("--advertise-client-urls={}", etcd_url)});
  }

  /// It is killed, or frozen, or one member loses it. Meanwhile another member may die.
  void trouble_etcd(bool is_for_all, std::size_t victim, std::chrono::milliseconds lasts) {
    const bool kills = is_for_all && random_() % 2 == 0;
    if (is_for_all && etcd_)
      etcd_->signal(kills ? SIGKILL : SIGSTOP);
    else
      plug("line", {victim}, "apart");
    if (const auto other = random_() % (2 * members); other < members && other != victim) {
      running_.at(other)->signal(SIGKILL);
      start(other);
    }
    std::this_thread::sleep_for(2 * lasts);
    plug("line", {victim}, "etcd");
    if (kills)
      start_etcd();
    else if (etcd_)
      etcd_->signal(SIGCONT);
  }

  static void plug(std::string_view cable, const std::set<std::size_t>& indexes,
                   const std::string& bridge) {
    for (const auto index : indexes)
      const child done{{"ip", "link", "set", fmt::format("{}{}", cable, index), "master", bridge}};
  }

  void wait_until_whole() const {
    const auto is_whole = [](const auto& member) {
      return member->write_line(""), member->read_line() == "1";
    };
    int in_a_row = 0;
    for (const auto deadline = steady_clock::now() + 1min; in_a_row < 4;
         std::this_thread::sleep_for(50ms)) {
      in_a_row = std::ranges::all_of(running_, is_whole) ? in_a_row + 1 : 0;
      if (steady_clock::now() > deadline)
        throw std::runtime_error{"the cluster has not healed in a minute"};
    }
  }

  std::map<std::int64_t, std::vector<std::string>> read_logs(const partita::node& client) const {
    for (const auto& member : running_)
      member->write_line("stop");
    for (const auto& member : running_)
      member->read_line();
    std::map<std::int64_t, std::vector<std::string>> histories;
    const auto note = [&](std::int64_t key, std::int64_t amount, std::int64_t begin,
                          const std::string& ending) {
      histories[key].push_back(
          fmt::format(R"({{"Kind":"add","Value":{},"Begin":{}{}}})", amount, begin, ending));
    };
    const auto ending = [](std::int64_t end, std::int64_t output) {
      return fmt::format(R"(,"End":{},"Output":{})", end, output);
    };
    for (const auto& file : std::filesystem::directory_iterator{logs}) {
      std::ifstream log{file.path()};
      for (std::string line; std::getline(log, line);) {
        std::istringstream in{line};
        const std::vector<std::int64_t> fields{std::istream_iterator<std::int64_t>{in}, {}};
        if (fields.size() == 3 || (fields.size() == 5 && fields[3] != 0))
          note(fields[0], fields[1], fields[2],
               fields.size() == 5 ? ending(fields[3], fields[4]) : "");
      }
    }
    const auto map = client.map<std::int64_t, std::int64_t>("counters");
    for (const auto& each : histories) {
      const auto begin = now();
      const auto output = add(map, each.first, 0);
      note(each.first, 0, begin, ending(now(), output));
    }
    return histories;
  }

  std::mt19937_64 random_;
  std::optional<child> etcd_;
  std::array<std::optional<child>, members> running_;
};

} // namespace

int main(int argc, char** argv) try {
  CLI::App app{"Runs five members under real faults.", "./run chaos"};
  std::size_t faults = 200;
  std::uint64_t seed = 0;
  std::optional<std::size_t> member;
  app.add_option("--faults", faults)->capture_default_str();
  app.add_option("--seed", seed, "Picks the faults");
  bool with_etcd = false;
  app.add_flag("--etcd", with_etcd, "An etcd keeps the cluster map");
  app.add_option("--member", member)->group("");
  CLI11_PARSE(app, argc, argv);
  if (member)
    return serve(*member, with_etcd), 0;
  ordeal cluster{seed, with_etcd};
  for (std::size_t struck = 0; struck < faults; ++struck)
    cluster.strike();
  fmt::print("The cluster has healed from each of {} faults.\n", faults);
  cluster.check();
} catch (const std::exception& failure) {
  std::cerr << "partita: " << failure.what() << '\n';
  return 1;
}
