#include "partita/harness/sim/fault_plan.hpp"

#include "partita/harness/sim/timeline.hpp"

#include <fmt/ranges.h>

#include <sstream>

namespace partita::detail {

using harness::cluster;
using harness::fault;
using harness::group;

class fault_dealer {
public:
  fault_dealer(const harness::search& how, std::uint64_t seed)
      : size_(how.cluster.members), choices_(seed, "faults") {
    for (std::size_t member = 0; member < size_; ++member)
      if (!std::ranges::contains(how.spared, member))
        victims_.push_back(member);
    std::ranges::copy_if(how.faults, std::back_inserter(kinds_), [&](fault kind) {
      if (kind == fault::kill || kind == fault::freeze || kind == fault::leave)
        return !victims_.empty();
      return size_ > 1 || kind == fault::skew || kind == fault::jump || kind == fault::add;
    });
  }

  std::vector<planned_fault> deal(std::size_t most, std::size_t first, std::size_t last) {
    std::vector<planned_fault> plan;
    if (kinds_.empty() || most == 0 || last <= first)
      return plan;
    for (auto count = 1 + choices_.below(most); count != 0; --count) {
      auto& next = plan.emplace_back(make(kinds_[choices_.below(kinds_.size())]));
      next.moment = first + 1 + choices_.below(last - first);
      next.lasts = span();
      next.text += next.undo ? " for " + harness::to_string(next.lasts) : "";
    }
    std::ranges::sort(plan, {},
                      [](const planned_fault& each) { return std::tie(each.moment, each.text); });
    return plan;
  }

private:
  /// From a moment to several times the default deadline.
  duration span() { return choices_.spread(std::chrono::milliseconds{1}, 15); }

  planned_fault make(fault kind) {
    const auto a = choices_.below(size_);
    const auto b = size_ > 1 ? (a + 1 + choices_.below(size_ - 1)) % size_ : a;
    const auto victim = victims_.empty() ? a : victims_[choices_.below(victims_.size())];
    const auto amount = span();
    const auto offset = choices_.below(2) == 0 ? amount : -amount;
    switch (kind) {
    case fault::kill:
      return {0, fmt::format("kill {}", victim), [=](cluster& sim) { sim.kill(victim); }};
    case fault::freeze:
      return {0, fmt::format("freeze {}", victim), [=](cluster& sim) { sim.freeze(victim); },
              [=](cluster& sim) { sim.thaw(victim); }};
    case fault::split:
      return split_all(a, b);
    case fault::partial_split:
      return split({a}, {b});
    case fault::one_way_split:
      return {0, fmt::format("split from {} to {}", a, b),
              [=](cluster& sim) { sim.split_one_way({a}, {b}); },
              [=](cluster& sim) { sim.heal({a}, {b}); }};
    case fault::delay:
      return {0, fmt::format("delay from {} to {} by {}", a, b, harness::to_string(amount)),
              [=](cluster& sim) { sim.delay(a, b, amount); },
              [=](cluster& sim) { sim.delay(a, b, {}); }};
    case fault::cut:
      return {0, fmt::format("cut between {} and {}", a, b), [=](cluster& sim) { sim.cut(a, b); }};
    case fault::skew:
      return {0, fmt::format("skew {} by {}", a, harness::to_string(offset)),
              [=](cluster& sim) { sim.skew(a, offset); }};
    case fault::jump:
      return {0, fmt::format("jump {} by {}", a, harness::to_string(offset)),
              [=](cluster& sim) { sim.jump(a, offset); }};
    case fault::add:
      return {0, "add a member", [](cluster& sim) { sim.start_member(); }};
    case fault::leave:
      return {0, fmt::format("let {} leave", victim),
              [=](cluster& sim) { sim.start_leaving(victim); }};
    }
    throw error{errc::invalid_argument, "there is no such fault"};
  }

  planned_fault split_all(std::size_t a, std::size_t b) {
    group one;
    group other;
    for (std::size_t member = 0; member < size_; ++member)
      (member == a || (member != b && choices_.below(2) == 0) ? one : other).push_back(member);
    return split(one, other);
  }

  static planned_fault split(const group& one, const group& other) {
    return {0, fmt::format("split between {} and {}", one, other),
            [=](cluster& sim) { sim.split(one, other); },
            [=](cluster& sim) { sim.heal(one, other); }};
  }

  std::size_t size_;
  chance choices_;
  group victims_;
  std::vector<fault> kinds_;
};

std::string itinerary::line() const {
  return kept.empty() ? fmt::to_string(seed)
                      : fmt::format("{}/{}-{}/{}", seed, first, last, fmt::join(kept, ","));
}

itinerary itinerary::from_line(const std::string& line) {
  itinerary read;
  std::istringstream in{line};
  char separator = 0;
  in >> read.seed >> separator >> read.first >> separator >> read.last;
  for (std::size_t index = 0; in >> separator >> index;)
    read.kept.push_back(index);
  if (read.line() != line)
    throw error{errc::invalid_argument,
                excerpt(line) + " is no replay; one looks like 42 or 42/10-812/0,2"};
  return read;
}

std::vector<planned_fault> plan_faults(const harness::search& how, const itinerary& way) {
  return fault_dealer{how, way.seed}.deal(how.most_faults, way.first, way.last);
}

} // namespace partita::detail
