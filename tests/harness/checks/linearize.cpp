#include "partita/harness/checks/linearize.hpp"

#include "partita/messages/hash.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>

namespace partita::detail {
namespace {

/// Depth first, with its own stack, as a history may be long.
class order_search {
public:
  order_search(std::span<const interval> operations, const model_step& step)
      : operations_(operations), step_(step) {
    for (std::size_t index = 0; index < operations.size(); ++index)
      toggle(index);
  }

  linearization run(std::size_t budget) {
    enter(0);
    while (!path_.empty() && !ends_.empty()) {
      if (!try_next()) {
        if (budget-- == 0)
          return {linearization::answer::out_of_budget};
        retreat();
      }
    }
    return ends_.empty() ? linearization{linearization::answer::found} : std::move(best_);
  }

private:
  /// Which operations remain, as two sums of random numbers, and the state.
  using place = std::array<std::uint64_t, 3>;

  struct place_hash {
    std::size_t operator()(const place& at) const noexcept { return at[0] ^ mix(at[2]); }
  };

  struct choice {
    state_number state;
    /// What may come next, the likeliest last. While the search is deeper, that one is taken.
    std::vector<std::size_t> candidates;
  };

  /// Takes an operation out of those that remain, or puts it back.
  void toggle(std::size_t index) {
    const auto flip = [](auto& set, auto element) {
      if (set.erase(element) == 0)
        set.insert(element);
    };
    flip(remaining_, index);
    if (operations_[index].end != interval::unknown)
      flip(ends_, std::pair{operations_[index].end, index});
    dice marks{mix(index)};
    here_[0] ^= marks.roll();
    here_[1] ^= marks.roll();
  }

  /// Whatever began before the first end may come next. Of two that are alike, the one that ends
  /// sooner will do.
  void enter(state_number state) {
    std::vector<std::size_t> candidates;
    for (auto at = remaining_.begin();
         !ends_.empty() && at != remaining_.end() && operations_[*at].begin < ends_.begin()->first;
         ++at)
      candidates.push_back(*at);
    std::ranges::sort(candidates, {},
                      [&](auto index) { return std::pair{operations_[index].end, index}; });
    std::unordered_set<std::size_t> alike;
    std::erase_if(candidates,
                  [&](auto index) { return !alike.insert(operations_[index].likeness).second; });
    path_.push_back({state, {candidates.rbegin(), candidates.rend()}});
  }

  /// False if every candidate has failed.
  bool try_next() {
    for (auto& [state, candidates] = path_.back(); !candidates.empty(); candidates.pop_back()) {
      const auto index = candidates.back();
      const auto after = step_(state, index);
      if (!after || (*after == state && operations_[index].end == interval::unknown))
        continue;
      toggle(index);
      here_[2] = *after;
      if (visited_.insert(here_).second)
        return enter(*after), true;
      toggle(index);
    }
    return false;
  }

  void retreat() {
    if (ends_.size() < fewest_ends_) {
      fewest_ends_ = ends_.size();
      best_ = {linearization::answer::none, {}, path_.back().state, ends_.begin()->second};
      for (const auto& taken : std::span{path_}.first(path_.size() - 1))
        best_.order.push_back(taken.candidates.back());
    }
    path_.pop_back();
    if (path_.empty())
      return;
    toggle(path_.back().candidates.back());
    path_.back().candidates.pop_back();
  }

  std::span<const interval> operations_;
  const model_step& step_;
  std::set<std::size_t> remaining_;
  /// Of those that remain and have one.
  std::set<std::pair<std::uint64_t, std::size_t>> ends_;
  place here_{};
  std::unordered_set<place, place_hash> visited_;
  std::vector<choice> path_;
  linearization best_;
  std::size_t fewest_ends_ = std::numeric_limits<std::size_t>::max();
};

} // namespace

linearization linearize(std::span<const interval> operations, const model_step& step,
                        std::size_t budget) {
  return order_search{operations, step}.run(budget);
}

} // namespace partita::detail
