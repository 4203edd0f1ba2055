#include "contest.hpp"

#include "../support/child.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <list>

namespace partita::apps {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

/// One system's processes.
class contestant {
public:
  contestant(std::string name, std::vector<std::string> program, std::size_t members)
      : name_(std::move(name)), program_(std::move(program)), size_(members) {}
  contestant(const contestant&) = delete;
  contestant& operator=(const contestant&) = delete;
  ~contestant() { std::ranges::for_each(members_, &child::close_input); }

  void restart() {
    members_.clear();
    const auto ports = free_ports(size_);
    for (std::size_t index = 0; index < size_; ++index) {
      auto command = program_;
      command.push_back(std::to_string(index));
      command.insert(command.end(), ports.begin(), ports.end());
      members_.emplace_back(command);
    }
    for (const auto& member : members_)
      if (const auto line = member.read_line(); line != "ready")
        throw std::runtime_error{fmt::format("{} did not start: {}", name_, line)};
  }

  json ask(const std::string& command) const {
    members_.front().write_line(command);
    auto answer = json::parse(members_.front().read_line());
    if (answer.contains("error"))
      throw std::runtime_error{fmt::format("{}: {}: {}", name_, command, answer["error"].dump())};
    return answer;
  }

  /// Repeats `command` for at least `least`, and until two rounds agree, but not for ever.
  void warm_up(const std::string& command, std::chrono::seconds least) const {
    const auto start = std::chrono::steady_clock::now();
    for (double previous = 0;;) {
      const double value = ask(command)["value"];
      const auto spent = std::chrono::steady_clock::now() - start;
      if (spent >= 2 * least || (spent >= least && std::abs(value - previous) < 0.05 * value))
        return;
      previous = value;
    }
  }

  void take_round(const std::string& command) { rounds_.push_back(ask(command)); }

  score result() const {
    const auto values = sorted("value");
    score made{name_, values[values.size() / 2], values.front(), values.back(), std::nullopt};
    const auto median = [&](const char* field) { return sorted(field)[values.size() / 2]; };
    if (rounds_.front().contains("p50"))
      made.times = {median("p50"), median("p99"), median("p9999")};
    return made;
  }

private:
  std::vector<double> sorted(const char* field) const {
    std::vector<double> values;
    values.reserve(rounds_.size());
    for (const auto& round : rounds_)
      values.push_back(round.at(field));
    std::ranges::sort(values);
    return values;
  }

  std::string name_;
  std::vector<std::string> program_;
  std::size_t size_;
  std::vector<child> members_;
  std::vector<json> rounds_;
};

std::size_t entries_for(const workload& work, const rules& how) {
  if (work.entries == 1)
    return 1;
  return static_cast<std::size_t>(std::ceil(static_cast<double>(work.entries) * how.scale));
}

} // namespace

std::vector<score> run_contest(const workload& work, const rules& how) {
  const auto entries = entries_for(work, how);
  const bool weighs = work.command == "memory";
  const auto command = fmt::format("{} {}", work.command,
                                   weighs ? entries : static_cast<std::size_t>(how.round.count()));

  std::list<contestant> field;
  const auto enter = [&](const char* name, std::vector<std::string> program,
                         std::chrono::seconds warm_up) {
    auto& entered = field.emplace_back(name, std::move(program), work.members);
    if (!weighs) {
      entered.restart();
      entered.ask(fmt::format("load {}", entries));
      entered.warm_up(command, warm_up);
    }
  };
  enter("partita", {own_program(), "member"}, 1s);
  if (how.peers && work.has_peers)
    for (const auto* peer : {"hazelcast", "ignite"})
      enter(peer,
            {"java", "@" + *how.peers + "/jvm.options", "-cp",
             fmt::format("{0}/peers.jar:{0}/lib/*", *how.peers), "partita.bench.Peer", peer},
            work.members == 1 ? 10s : 35s);

  for (std::size_t round = 0; round < how.rounds; ++round) {
    for (auto& each : field) {
      if (weighs) // what an earlier round has freed would be used again
        each.restart();
      each.take_round(command);
    }
  }
  std::vector<score> scores;
  for (const auto& each : field) {
    each.ask("check");
    scores.push_back(each.result());
  }
  return scores;
}

} // namespace partita::apps
