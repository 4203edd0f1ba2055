#include "partita/harness/explore.hpp"

#include "partita/harness/sim/fault_plan.hpp"
#include "partita/harness/sim/simulation.hpp"

#include <fmt/format.h>

#include <numeric>

namespace partita::harness {

using detail::itinerary;

/// One scenario's runs.
class expedition {
public:
  expedition(const search& how, const std::function<void(cluster&)>& scenario)
      : how_(how), scenario_(scenario) {
    constexpr std::size_t most_faults = 1000;
    detail::check_range("seeds", how.seeds, std::numeric_limits<std::uint32_t>::max());
    if (how.most_faults != 0)
      detail::check_range("most_faults", how.most_faults, most_faults);
  }

  std::optional<failure> try_seed(std::uint64_t seed) {
    itinerary way{seed};
    auto found = run(way, &way);
    if (!found) {
      way.kept.resize(plan_faults(how_, way).size());
      std::ranges::iota(way.kept, 0UZ);
      if (!way.kept.empty())
        found = run(way);
      if (!found)
        return std::nullopt;
      shrink(way, *found);
    }
    const auto again = run(way);
    found->is_repeatable = again && again->trace == found->trace;
    return found;
  }

  /// Tells `measured` between which moments faults may strike.
  std::optional<failure> run(const itinerary& way, itinerary* measured = nullptr) {
    auto settings = how_.cluster;
    settings.seed = way.seed;
    cluster sim{std::move(settings)};
    for (const auto member : how_.spared)
      sim.check_member(member);
    auto faults = arm(sim, way);
    const auto reason = reason_to_fail(sim);
    if (measured != nullptr) {
      measured->first = sim.world_->window.first();
      measured->last = sim.world_->window.moments();
    }
    if (!reason)
      return std::nullopt;
    return failure{way.seed, *reason, std::move(faults), way.line(), sim.trace()};
  }

  std::size_t struck() const noexcept { return struck_; }

private:
  /// Gives the faults in words.
  std::vector<std::string> arm(cluster& sim, const itinerary& way) {
    const auto plan = plan_faults(how_, way);
    std::vector<std::string> texts;
    for (const auto index : way.kept) {
      if (index >= plan.size())
        throw error{errc::invalid_argument,
                    "the replay " + way.line() + " is from a search with other settings"};
      texts.push_back(plan[index].text);
      sim.world_->triggers.emplace(plan[index].moment,
                                   [this, &sim, planned = plan[index]] { strike(sim, planned); });
    }
    return texts;
  }

  void strike(cluster& sim, const detail::planned_fault& planned) {
    ++struck_;
    planned.strike(sim);
    auto& world = *sim.world_;
    if (planned.undo)
      world.time->due.emplace(world.time->now + planned.lasts,
                              [&, undo = planned.undo, closings = world.window.closings()] {
                                if (world.window.closings() == closings) // which has undone it
                                  undo(sim);
                              });
  }

  std::optional<std::string> reason_to_fail(cluster& sim) const {
    std::optional<std::string> thrown;
    try {
      scenario_(sim);
    } catch (const error& failure) {
      thrown = fmt::format("it threw {} ({}): {}", to_string(failure.code()),
                           to_string(failure.outcome()), failure.what());
    } catch (const std::exception& failure) {
      thrown = failure.what();
    } catch (...) {
      thrown = "it threw something that is not a std::exception";
    }
    return sim.world_->unmet_expectation ? sim.world_->unmet_expectation : thrown;
  }

  /// Leaves out one fault after another, for as long as the scenario still fails.
  void shrink(itinerary& way, failure& found) {
    for (std::size_t index = 0; index < way.kept.size();) {
      auto fewer = way;
      fewer.kept.erase(fewer.kept.begin() + static_cast<std::ptrdiff_t>(index++));
      if (auto simpler = run(fewer)) {
        way = std::move(fewer);
        found = std::move(*simpler);
        index = 0;
      }
    }
  }

  const search& how_;
  const std::function<void(cluster&)>& scenario_;
  std::size_t struck_ = 0;
};

std::string failure::text() const {
  constexpr std::size_t events_shown = 80;
  auto out = fmt::format("Seed {} fails: {}\n", seed, reason);
  out += faults.empty() ? "It takes no fault.\n" : "It takes these faults:\n";
  for (const auto& each : faults)
    out += "  " + each + "\n";
  out += is_repeatable ? fmt::format("Replay it with PARTITA_REPLAY={}\n", replay)
                       : "The same seed then gave another run. The scenario or a processor uses a "
                         "real clock, its own dice or a thread, or keeps state between runs.\n";
  return out + trace.last(events_shown).text();
}

std::ostream& operator<<(std::ostream& out, const exploration& found) {
  if (!found.failure)
    return out << "passed with " << found.seeds << " seeds and " << found.faults << " faults";
  return out << "replay " << found.failure->replay << " fails: " << found.failure->reason;
}

exploration explore_each(const search& how, const std::function<void(cluster&)>& scenario) {
  expedition runs{how, scenario};
  const char* from_outside = std::getenv("PARTITA_REPLAY"); // NOLINT(concurrency-mt-unsafe)
  const std::string replay =
      how.replay.empty() && from_outside != nullptr ? from_outside : how.replay;
  exploration found;
  if (!replay.empty())
    found = {1, 0, runs.run(itinerary::from_line(replay))};
  while (replay.empty() && !found.failure && found.seeds < how.seeds)
    found.failure = runs.try_seed(how.cluster.seed + found.seeds++);
  found.faults = runs.struck();
  if (how.report == nullptr)
    return found;
  if (found.failure)
    *how.report << found.failure->text();
  else if (!replay.empty())
    *how.report << "Only the replay " << replay << " was run, and it passes.\n";
  else if (found.faults == 0 && !how.faults.empty() && how.most_faults != 0)
    *how.report << "No fault struck: the scenario must run the cluster between start_faults() and "
                   "stop_faults().\n";
  how.report->flush();
  return found;
}

} // namespace partita::harness
