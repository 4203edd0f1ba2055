#include "trio.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <iostream>

namespace partita::apps {
namespace {

constexpr std::size_t founders = 3;

config settings_of(std::size_t index, const std::vector<std::string>& ports) {
  // Members warn when they lose each other, which is how every demo ends.
  auto log = std::make_shared<spdlog::logger>(fmt::format("member {}", index),
                                              std::make_shared<spdlog::sinks::stderr_sink_mt>());
  log->set_level(spdlog::level::err);
  return {.listen = ports.at(index),
          .seeds = {ports.begin(), ports.begin() + founders},
          .cluster_name = "demo",
          .call_timeout = std::chrono::minutes{1},
          .logger = std::move(log),
          .name = fmt::format("member {}", index),
          .leave_timeout = {}}; // all end together, so there is nobody to hand over to
}

child start_member(std::size_t number, const std::vector<std::string>& ports) {
  std::vector<std::string> command{own_program(), "member", std::to_string(number)};
  command.insert(command.end(), ports.begin(), ports.end());
  return child{command};
}

std::vector<child> start_others(const std::vector<std::string>& ports) {
  std::vector<child> others;
  while (others.size() + 1 < founders)
    others.push_back(start_member(others.size() + 1, ports));
  return others;
}

} // namespace

trio::trio() : others_(start_others(ports_)), node_(settings_of(0, ports_)) {}

trio::~trio() {
  for (const auto& other : others_)
    other.close_input();
}

pid_t trio::pid_of(const member& who) const {
  const auto port =
      std::ranges::find_if(ports_, [&](const auto& p) { return who.address.ends_with(":" + p); });
  return port == ports_.begin()
             ? getpid()
             : others_.at(static_cast<std::size_t>(port - ports_.begin()) - 1).pid();
}

void trio::start_another() {
  others_.push_back(start_member(others_.size() + 1, ports_));
}

void trio::serve(std::size_t index, const std::vector<std::string>& ports) {
  const partita::node member{settings_of(index, ports)};
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

} // namespace partita::apps
