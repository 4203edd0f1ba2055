#include "partita/cluster/jobs/alignment.hpp"

namespace partita::detail {

void alignment::expect(std::size_t producers) {
  for (open_ += producers; producers != 0; --producers)
    watermarks.add();
}

std::uint64_t alignment::pass(const wire::batch& fed, queue& next) {
  const auto from = origin_of(fed);
  const auto input = inputs_.try_emplace(from, inputs_.size()).first->second;
  if (fed.mark)
    watermarks.report(input, *fed.mark);
  if (fed.is_last) {
    watermarks.report(input, {.state = wire::watermark::flow::ended});
    --open_;
  }
  if (fed.barrier != 0) {
    barrier_ = fed.barrier;
    blocked_.insert(from);
    for (auto at = next.begin(); at != next.end();)
      if (const auto each = at++; origin_of(*each) == from)
        held_.splice(held_.end(), next, each);
  }
  if (blocked_.empty() || blocked_.size() != open_)
    return 0;
  blocked_.clear();
  next.splice(next.begin(), held_);
  return barrier_;
}

} // namespace partita::detail
