#include "contest.hpp"

#include "corpus.hpp"
#include "traffic.hpp"

#include <fmt/format.h>

#include <csignal>
#include <thread>

namespace partita::apps {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

/// One workload, as its commands.
class heat {
public:
  heat(const workload& work, const rules& how)
      : work_(work),
        entries_(work.entries == 1 ? 1
                                   : static_cast<std::size_t>(
                                         std::ceil(static_cast<double>(work.entries) * how.scale))),
        milliseconds_(work.round_milliseconds()) {
    if (work.command == "wordcount")
      text_.emplace(entries_, how.text);
  }

  /// False if the system lacks the operation.
  bool prepare(contestant& each) const {
    const bool is_warm = each.is_running();
    if (!is_warm)
      each.start();
    if (work_.command.starts_with("memory"))
      return true;
    const bool has_own_data = work_.is_job() || work_.is_stream();
    if (each.ask("load 0 " + traffic_on(has_own_data ? 1 : entries_)).contains("lacks"))
      return false;
    const auto from_cold = work_.members == 1 || work_.spends_cluster() ? 10s : 35s;
    const std::chrono::milliseconds for_a_peer = is_warm ? 3s : from_cold;
    each.warm_up(work_.spends_cluster() ? "calls 2000" : command(),
                 each.is_peer() ? for_a_peer : std::chrono::milliseconds{milliseconds_ / 2});
    return true;
  }

  json take_round(contestant& each, std::size_t round = 0) const {
    auto answer = each.ask(command(), [&] {
      if (work_.adds_member())
        each.add_member();
      if (each.name() == "with metrics" && round % 10 == 0)
        each.scrape();
      if (work_.signal != 0) {
        std::this_thread::sleep_for(500ms);
        each.signal_last_members(work_.struck, work_.signal);
      }
    });
    if (work_.signal == SIGSTOP)
      each.signal_last_members(work_.struck, SIGKILL);
    const double value = answer["value"];
    if (work_.command == "calls" && work_.unit != "calls/s")
      answer["value"] = work_.unit == "ms" ? 1000 / value : value * batch_keys;
    return answer;
  }

  json take_round_afresh(contestant& each) const {
    prepare(each);
    auto answer = take_round(each);
    if (!each.is_peer() || work_.signal == 0) // a peer may lose or repeat calls when a member dies
      each.ask("check 0");
    each.stop();
    return answer;
  }

private:
  std::string traffic_on(std::size_t entries) const {
    return fmt::format("{} entries={} {}", usual_traffic, entries, work_.traffic);
  }

  std::string command() const {
    if (text_)
      return fmt::format("job {} {} {} {} {}", milliseconds_, work_.command, text_->words(),
                         text_->different_words(), text_->folder());
    if (work_.is_job())
      return fmt::format("job {} {} {}", milliseconds_, work_.command, entries_);
    return fmt::format("{} {} {}", work_.command, milliseconds_,
                       work_.is_stream() ? std::to_string(work_.entries) : traffic_on(entries_));
  }

  const workload& work_;
  std::size_t entries_;
  int milliseconds_;
  std::optional<corpus> text_;
};

score score_of(const std::string& system, const std::vector<json>& rounds) {
  const auto sorted = [&](const char* field) {
    std::vector<double> values(rounds.size());
    std::ranges::transform(rounds, values.begin(), [&](auto& round) { return round.at(field); });
    std::ranges::sort(values);
    return values;
  };
  const auto median = [&](const char* field) { return sorted(field)[rounds.size() / 2]; };
  score made{system, median("value"), sorted("value").front(), sorted("value").back(), {}};
  if (rounds.front().contains("p50"))
    made.times = {median("p50"), median("p99"), median("p9999")};
  return made;
}

} // namespace

std::vector<score> contest::run(const workload& work) {
  line_up(work);
  const heat trial{work, rules_};
  std::vector<std::pair<contestant*, std::vector<json>>> entrants;
  for (auto& each : field_)
    if ((!each.is_peer() || work.is_for(each.name())) &&
        (work.spends_cluster() || trial.prepare(each)))
      entrants.emplace_back(&each, 0);
  for (std::size_t round = 0; round < rules_.rounds; ++round)
    for (auto& [each, rounds] : entrants)
      rounds.push_back(work.spends_cluster() ? trial.take_round_afresh(*each)
                                             : trial.take_round(*each, round));
  std::vector<score> scores;
  for (const auto& [each, rounds] : entrants) {
    if (!work.spends_cluster())
      each->ask("check 0");
    scores.push_back(score_of(each->name(), rounds));
  }
  return scores;
}

void contest::line_up(const workload& work) {
  const auto before = std::exchange(kept_for_, work.is_in_survey() ? work.members : 0);
  if (before != 0 && before == kept_for_)
    return;
  field_.clear();
  const auto add = [&](const std::string& name, std::vector<std::string> program) {
    field_.emplace_back(name, std::move(program), work.members);
  };
  add("partita", {own_program(), "member"});
  for (const std::string with : {"tls", "metrics"})
    if (work.name == "overheads")
      add("with " + with, {own_program(), "member", "--with", with});
  // Small enough for nine members at once on 24 GiB.
  const std::string heap = work.name.ends_with("10M") ? "6g" : "1536m";
  for (const auto* peer : {"hazelcast", "ignite"})
    if (const auto& folder = rules_.peers)
      add(peer, {"java", "@" + *folder + "/jvm.options", "-Xms" + heap, "-Xmx" + heap, "-cp",
                 fmt::format("{0}/peers.jar:{0}/lib/*", *folder), "partita.bench.Peer", peer});
}

} // namespace partita::apps
