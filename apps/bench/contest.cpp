#include "contest.hpp"

#include "../support/child.hpp"
#include "corpus.hpp"
#include "subject.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>
#include <list>
#include <span>
#include <thread>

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
  ~contestant() { stop(); }

  void restart() {
    stop();
    ports_ = free_ports(size_ + 1);
    while (members_.size() < size_)
      start_member(size_);
    for (const auto& member : members_)
      if (const auto line = member.read_line(); line != "ready")
        throw std::runtime_error{fmt::format("{} did not start: {}", name_, line)};
  }

  void stop() {
    std::ranges::for_each(members_, &child::close_input);
    members_.clear();
  }

  json ask(const std::string& command, const std::function<void()>& meanwhile = {}) const {
    members_.front().write_line(command);
    if (meanwhile)
      meanwhile();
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

  void take_round(const workload& work, const std::string& command) {
    rounds_.push_back(ask(command, [&] {
      if (work.command == "join")
        start_member(size_ + 1);
      if (name_ == "with metrics")
        scrape();
      if (work.signal != 0) {
        std::this_thread::sleep_for(500ms);
        members_.back().signal(work.signal);
      }
    }));
    if (work.signal == SIGSTOP)
      members_.back().signal(SIGKILL);
  }

  bool is_peer() const noexcept { return program_.front() == "java"; }

  score result() const {
    const auto values = sorted("value");
    score made{name_, values[values.size() / 2], values.front(), values.back(), std::nullopt};
    const auto median = [&](const char* field) { return sorted(field)[values.size() / 2]; };
    if (rounds_.front().contains("p50"))
      made.times = {median("p50"), median("p99"), median("p9999")};
    return made;
  }

private:
  void start_member(std::size_t seeds) {
    auto command = program_;
    command.push_back(std::to_string(members_.size()));
    std::copy_n(ports_.begin(), seeds, std::back_inserter(command));
    members_.emplace_back(command);
  }

  void scrape() const {
    const child curl{{"curl", "--noproxy", "*", "-sSf",
                      fmt::format("http://{}{{{}}}/metrics", metrics_host,
                                  fmt::join(std::span{ports_}.first(size_), ","))}};
    for (std::size_t pages = 0; pages < size_;)
      pages += curl.read_line().starts_with("partita_backup_lag_updates") ? 1U : 0U;
  }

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
  std::vector<std::string> ports_;
  std::vector<child> members_;
  std::vector<json> rounds_;
};

std::size_t entries_for(const workload& work, const rules& how) {
  if (work.entries == 1)
    return 1;
  return static_cast<std::size_t>(std::ceil(static_cast<double>(work.entries) * how.scale));
}

std::list<contestant> field_for(const workload& work, const rules& how) {
  std::list<contestant> field;
  field.emplace_back("partita", std::vector<std::string>{own_program(), "member"}, work.members);
  for (const std::string with : {"tls", "metrics"})
    if (work.name == "overheads")
      field.emplace_back("with " + with,
                         std::vector<std::string>{own_program(), "member", "--with", with},
                         work.members);
  for (const auto* peer : {"hazelcast", "ignite"})
    if (how.peers && field.size() <= work.peers)
      field.emplace_back(
          peer,
          std::vector<std::string>{"java", "@" + *how.peers + "/jvm.options", "-cp",
                                   fmt::format("{0}/peers.jar:{0}/lib/*", *how.peers),
                                   "partita.bench.Peer", peer},
          work.members);
  return field;
}

std::string command_for(const workload& work, const rules& how, const std::optional<corpus>& text) {
  if (text)
    return fmt::format("job {} {} {} {} {}", how.round.count(), work.command, text->words(),
                       text->different_words(), text->folder());
  if (work.is_stream())
    return fmt::format("{} {} {}", work.command, how.round.count(), work.entries);
  if (work.is_job() || work.is_feature())
    return fmt::format("{} {} {} {}", work.is_job() ? "job" : "feature", how.round.count(),
                       work.command, entries_for(work, how));
  const auto amount = work.command == "memory" ? entries_for(work, how)
                                               : static_cast<std::size_t>(how.round.count());
  return fmt::format("{} {}", work.command, amount);
}

void prepare(contestant& each, const workload& work, const rules& how, const std::string& command) {
  each.restart();
  if (work.command == "memory")
    return;
  each.ask(fmt::format("load {}", work.is_job() || work.is_feature() || work.is_stream()
                                      ? 1
                                      : entries_for(work, how)));
  const auto warm_up = work.members == 1 || work.spends_cluster() ? 10s : 35s;
  each.warm_up(work.spends_cluster() ? "async 2000" : command, each.is_peer() ? warm_up : 1s);
}

void take_round_afresh(contestant& each, const workload& work, const rules& how,
                       const std::string& command) {
  prepare(each, work, how, command);
  each.take_round(work, command);
  if (!each.is_peer() || work.signal == 0) // a peer may lose or repeat calls when a member dies
    each.ask("check");
  each.stop();
}

} // namespace

std::vector<score> run_contest(const workload& work, const rules& how) {
  std::optional<corpus> text;
  if (work.command == "wordcount")
    text.emplace(entries_for(work, how), how.text);
  const auto command = command_for(work, how, text);
  auto field = field_for(work, how);
  for (auto& each : field)
    if (!work.spends_cluster())
      prepare(each, work, how, command);
  for (std::size_t round = 0; round < how.rounds; ++round) {
    for (auto& each : field) {
      if (work.spends_cluster())
        take_round_afresh(each, work, how, command);
      else
        each.take_round(work, command);
    }
  }
  std::vector<score> scores;
  for (const auto& each : field) {
    if (!work.spends_cluster())
      each.ask("check");
    scores.push_back(each.result());
  }
  return scores;
}

} // namespace partita::apps
