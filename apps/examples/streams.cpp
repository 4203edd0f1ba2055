// The code that the page on streams quotes.

#include <caf/event_based_actor.hpp>
#include <partita/partita.hpp>

#include <source_location>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct reading {
  partita::timestamp time;
  double degrees = 0;
  void serialize(auto& ar, unsigned) { ar & time & degrees; }
};

using change = partita::event<std::string, reading>;

void expect(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds)
    throw std::runtime_error{fmt::format("line {} does not hold", at.line())};
}

void average_readings(const partita::node& node) {
  const auto sensors = node.map<std::string, reading>("sensors", {.journal = 10'000});
  partita::pipeline p;
  p.read(partita::sources::changes<std::string, reading>("sensors"))
      .filter([](const change& c) { return c.value.has_value(); })
      .timestamps([](const change& c) { return c.value->time; }, {.lag = 2s})
      .group_by(partita::field<&change::key>)
      .window(partita::windows::sliding{60s, 10s})
      .aggregate(partita::aggregates::averaging{[](const change& c) { return c.value->degrees; }})
      .map([](const auto& window) { return std::pair{window.key, window.result}; })
      .write(partita::sinks::map<std::string, double>("averages"));
  const partita::job job = node.submit(p);

  sensors.put("roof", {partita::timestamp{1s}, 10});
  sensors.put("roof", {partita::timestamp{2s}, 20});
  sensors.put("roof", {partita::timestamp{13s}, 90});
  const auto averages = node.map<std::string, double>("averages");
  while (!averages.get("roof") && !job.finished().ready())
    std::this_thread::sleep_for(10ms);
  expect(averages.get("roof") == 15 && job.suspend() && job.resume() && job.cancel());
}

using ticks = partita::feeder<int, std::uint64_t>;

void feed(caf::event_based_actor* self, const ticks& into, std::uint64_t next) {
  if (next == 1000)
    return into.end();
  into.push(static_cast<int>(next), next + 1)
      .then(
          self, [=] { feed(self, into, next + 1); }, [=](const partita::error&) { self->quit(); });
}

struct highest {
  std::map<int, int> so_far;

  void process(int item) { so_far[item % 10] = std::max(so_far[item % 10], item); }
  void complete(partita::outbox<std::pair<int, int>>& out) const {
    for (const auto& each : so_far)
      out.push(each);
  }
  void snapshot(partita::state_writer& out) const {
    for (const auto& [key, value] : so_far)
      out.put(key, value);
  }
  void restore(int key, int value) { so_far[key] = value; }
  void serialize(auto&, unsigned) {}
};

void read_own_sources(const partita::node& node) {
  const auto shards = partita::sources::replayable(
      "shards", [](const partita::processor_context&, std::size_t input, int) { return input; },
      [](std::size_t& input, int& position, partita::outbox<int>& out) {
        out.push(static_cast<int>(input) * 1000 + position++);
        return position == 100;
      },
      {.inputs = 4});
  const auto ticker = partita::sources::fed<int, std::uint64_t>(
      "ticker", [](const ticks& into) { into.system().spawn(feed, into, into.from()); });
  partita::pipeline p;
  p.read(shards)
      .merge(p.read(ticker))
      .group_by([](int item) { return item % 10; })
      .transform("highest", partita::meta_supplier::of(highest{}))
      .write(partita::sinks::map<int, int>("highest"));
  const auto job = node.submit(p);
  job.join();
  expect(node.map<int, int>("highest").get(7) == 3097 &&
         job.report().vertex("merge").received == 1400);
}

} // namespace

int main() try {
  const partita::node node;
  average_readings(node);
  read_own_sources(node);
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
