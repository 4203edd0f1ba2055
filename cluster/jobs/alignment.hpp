#pragma once

#include "partita/processors/streams/watermarks.hpp"

#include <list>
#include <set>

namespace partita::detail {

/// Follows the streams that meet in one task. It merges their watermarks, and holds back what comes
/// after a barrier until every producer has sent that.
class alignment {
public:
  using queue = std::list<wire::batch>;

  void expect(std::size_t producers);

  /// Where a batch that has just come is to wait: in `next`, unless it is held back.
  queue& queue_for(const wire::batch& batch, queue& next) {
    return blocked_.contains(origin_of(batch)) ? held_ : next;
  }

  /// Takes what follows the items of a batch that has been `fed`, and moves batches out of `next`
  /// or back into it. Gives the barrier that is now complete, or 0.
  std::uint64_t pass(const wire::batch& fed, queue& next);

  /// One report may have been on its way, and another may tell of a look that was.
  watermark_merger watermarks{4};

private:
  /// An edge and a producer.
  using origin = std::pair<std::uint32_t, std::uint32_t>;

  static origin origin_of(const wire::batch& batch) noexcept {
    return {batch.channel.edge, batch.channel.from};
  }

  /// Their numbers in `watermarks`.
  std::map<origin, std::size_t> inputs_;
  std::size_t open_ = 0;
  std::uint64_t barrier_ = 0;
  std::set<origin> blocked_;
  queue held_;
};

} // namespace partita::detail
