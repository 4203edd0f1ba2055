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

  std::optional<failure> try_seed(std::uint64_t seed) const {
    itinerary way{seed};
    auto found = run(way, &way);
    if (!found) {
      way.kept.resize(plan_faults(how_, way).size());
      std::iota(way.kept.begin(), way.kept.end(), 0);
      if (way.kept.empty() || !(found = run(way)))
        return std::nullopt;
      shrink(way, *found);
    }
    const auto again = run(way);
    found->is_repeatable = again && again->trace == found->trace;
    return found;
  }

  /// Tells `measured` between which steps faults may strike.
  std::optional<failure> run(const itinerary& way, itinerary* measured = nullptr) const {
    auto settings = how_.cluster;
    settings.seed = way.seed;
    cluster sim{std::move(settings)};
    for (const auto member : how_.spared)
      sim.check_member(member);
    auto faults = arm(sim, way);
    const auto reason = reason_to_fail(sim);
    if (measured != nullptr) {
      measured->first_step = sim.world_->window.first;
      measured->last_step = sim.world_->window.last.value_or(sim.world_->time->steps);
    }
    if (!reason)
      return std::nullopt;
    return failure{way.seed, *reason, std::move(faults), way.line(), sim.trace()};
  }

private:
  /// Gives the faults in words.
  std::vector<std::string> arm(cluster& sim, const itinerary& way) const {
    const auto plan = plan_faults(how_, way);
    std::vector<std::string> texts;
    for (const auto index : way.kept) {
      if (index >= plan.size())
        throw error{errc::invalid_argument,
                    "the replay " + way.line() + " is from a search with other settings"};
      texts.push_back(plan[index].text);
      sim.world_->triggers.emplace(plan[index].step, [&sim, planned = plan[index]] {
        planned.strike(sim);
        if (planned.undo)
          sim.world_->time->due.emplace(sim.world_->time->now + planned.lasts,
                                        [&sim, undo = planned.undo] {
                                          if (!sim.world_->window.last)
                                            undo(sim);
                                        });
      });
    }
    return texts;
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
  void shrink(itinerary& way, failure& found) const {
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
    return out << "passed with " << found.seeds << " seeds";
  return out << "replay " << found.failure->replay << " fails: " << found.failure->reason;
}

exploration explore_each(const search& how, const std::function<void(cluster&)>& scenario) {
  const expedition runs{how, scenario};
  const char* from_outside = std::getenv("PARTITA_REPLAY"); // NOLINT(concurrency-mt-unsafe)
  const std::string replay =
      how.replay.empty() && from_outside != nullptr ? from_outside : how.replay;
  exploration found;
  if (!replay.empty())
    found = {1, runs.run(itinerary::from_line(replay))};
  while (replay.empty() && !found.failure && found.seeds < how.seeds)
    found.failure = runs.try_seed(how.cluster.seed + found.seeds++);
  if (found.failure && how.report != nullptr)
    *how.report << found.failure->text() << std::flush;
  return found;
}

} // namespace partita::harness
