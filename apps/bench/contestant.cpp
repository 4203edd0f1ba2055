#include "contestant.hpp"

#include "subject.hpp"

#include <fmt/format.h>

#include <span>

namespace partita::apps {

void contestant::start() {
  ports_ = free_ports(size_ + 1);
  while (members_.size() < size_)
    start_member(size_);
  for (const auto& member : members_)
    if (const auto line = member.read_line(); line != "ready")
      throw std::runtime_error{fmt::format("{} did not start: {}", name_, line)};
}

void contestant::stop() {
  std::ranges::for_each(members_, &child::close_input);
  members_.clear();
}

void contestant::signal_last_members(std::size_t count, int number) const {
  for (const auto& member : std::span{members_}.last(count))
    member.signal(number);
}

nlohmann::json contestant::ask(const std::string& command,
                               const std::function<void()>& meanwhile) const {
  const auto& asked = command.starts_with("leave") ? members_.back() : members_.front();
  asked.write_line(command);
  if (meanwhile)
    meanwhile();
  auto answer = nlohmann::json::parse(asked.read_line());
  if (answer.contains("error"))
    throw std::runtime_error{fmt::format("{}: {}: {}", name_, command, answer["error"].dump())};
  return answer;
}

void contestant::warm_up(const std::string& command, std::chrono::milliseconds least) const {
  const auto start = std::chrono::steady_clock::now();
  for (double previous = 0;;) {
    const double value = ask(command)["value"];
    const auto spent = std::chrono::steady_clock::now() - start;
    if (spent >= 2 * least || (spent >= least && std::abs(value - previous) < 0.05 * value))
      return;
    previous = value;
  }
}

void contestant::scrape() const {
  const child curl{{"curl", "--noproxy", "*", "-sSf",
                    fmt::format("http://{}{{{}}}/metrics", metrics_host,
                                fmt::join(std::span{ports_}.first(size_), ","))}};
  for (std::size_t pages = 0; pages < size_;)
    pages += curl.read_line().starts_with("partita_backup_lag_updates") ? 1U : 0U;
}

void contestant::start_member(std::size_t seeds) {
  auto command = program_;
  command.push_back(std::to_string(members_.size()));
  std::copy_n(ports_.begin(), seeds, std::back_inserter(command));
  members_.emplace_back(command);
}

} // namespace partita::apps
