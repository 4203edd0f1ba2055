#include "trio.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <iostream>

namespace partita::apps {
namespace {

config settings_of(std::size_t index, const std::vector<std::string>& seeds) {
  // Members warn when they lose each other, which is how every demo ends.
  auto log = std::make_shared<spdlog::logger>(fmt::format("member {}", index),
                                              std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log->set_level(spdlog::level::err);
  return {.listen = seeds.at(index),
          .seeds = seeds,
          .cluster_name = "demo",
          .call_timeout = std::chrono::minutes{1},
          .logger = std::move(log)};
}

std::vector<child> start_others(const std::vector<std::string>& seeds) {
  std::vector<child> others;
  for (std::size_t index = 1; index < seeds.size(); ++index) {
    std::vector<std::string> command{own_program(), "member", std::to_string(index)};
    command.insert(command.end(), seeds.begin(), seeds.end());
    others.emplace_back(command);
  }
  return others;
}

} // namespace

trio::trio() : others_(start_others(seeds_)), node_(settings_of(0, seeds_)) {}

trio::~trio() {
  for (const auto& other : others_)
    other.close_input();
}

pid_t trio::pid_of(const member& who) const {
  return who.index == 0 ? getpid() : others_.at(who.index - 1).pid();
}

void trio::serve(std::size_t index, const std::vector<std::string>& seeds) {
  const partita::node member{settings_of(index, seeds)};
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

} // namespace partita::apps
