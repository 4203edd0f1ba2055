#include "grid.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ringbuffer_sink.h>

#include <algorithm>
#include <future>

namespace test {
namespace {

struct gate_state {
  std::mutex mutex;
  std::condition_variable opened;
  bool is_open = true;
  int arrivals = 0;
};

gate_state& the_gate() {
  static gate_state state;
  return state;
}

} // namespace

std::vector<std::string> keys(std::size_t count) {
  std::vector<std::string> made;
  while (made.size() < count)
    made.push_back(fmt::format("key-{}", made.size()));
  return made;
}

std::string key_held_by(const counters& map, std::initializer_list<std::size_t> indexes) {
  for (const auto& key : keys(1000))
    if (std::ranges::equal(map.holders_of(key) | std::views::take(indexes.size()), indexes, {},
                           &partita::member::index))
      return key;
  throw std::logic_error{"no key has those holders"};
}

log_book::log_book() {
  const auto sink = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(1000);
  lines_ = [sink] { return sink->last_formatted(); };
  logger_ = std::make_shared<spdlog::logger>("test", sink);
  logger_->set_level(spdlog::level::warn);
}

std::size_t log_book::count(std::string_view part) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(lines_(), [&](const auto& line) { return mentions(line, part); }));
}

grid::grid(std::size_t members, partita::config settings) {
  settings.seeds = partita::apps::free_ports(members);
  settings.logger = log.logger();
  settings.leave_timeout = {}; // so that to stop is to crash
  std::vector<std::future<partita::node>> starting;
  for (const auto& seed : settings.seeds) {
    settings.listen = seed;
    starting.push_back(
        std::async(std::launch::async, [settings] { return partita::node{settings}; }));
  }
  for (auto& node : starting)
    nodes_.emplace_back(node.get());
}

void grid::stop(std::size_t index) {
  nodes_.at(index).reset();
}

std::uint64_t grid::repairs() const {
  std::uint64_t total = 0;
  for (const auto& node : nodes_)
    total += node ? node->stats().repairs : 0;
  return total;
}

gate::gate() {
  const std::scoped_lock lock{the_gate().mutex};
  the_gate().is_open = false;
  the_gate().arrivals = 0;
}

void gate::open() {
  const std::scoped_lock lock{the_gate().mutex};
  the_gate().is_open = true;
  the_gate().opened.notify_all();
}

void gate::pass() {
  std::unique_lock lock{the_gate().mutex};
  ++the_gate().arrivals;
  the_gate().opened.wait(lock, [] { return the_gate().is_open; });
}

int gate::arrivals() {
  const std::scoped_lock lock{the_gate().mutex};
  return the_gate().arrivals;
}

} // namespace test
