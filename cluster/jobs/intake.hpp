#pragma once

#include "partita/cluster/jobs/alignment.hpp"
#include "partita/cluster/jobs/layout.hpp"
#include "partita/cluster/post.hpp"
#include "partita/processors/jobs/outbox.hpp"

namespace partita::detail {

/// The batches that have come to one task. It feeds them to the processors phase by phase, and
/// gives credit for each.
class intake {
public:
  intake(const run_layout& layout, std::uint32_t task, std::uint32_t consumer, post& out,
         commons& account);

  void on(wire::batch batch);

  /// The edge of the batch that is next, if one is.
  std::optional<std::uint32_t> next_edge() const;

  struct progress {
    bool has_ended_batch = false;
    bool has_ended_edge = false;
    /// The barrier that every producer has now sent, or 0.
    std::uint64_t barrier = 0;
  };

  /// Feeds that batch until `inlet` is full.
  progress feed(any_outbox& inlet);

  /// Of the producers that are in a stream.
  watermark_merger& watermarks() noexcept { return streams_.watermarks; }

  /// Whether every edge has ended.
  bool is_over() const noexcept { return phase_ == phases_.size(); }

private:
  struct phase {
    std::size_t open_edges = 0;
    std::list<wire::batch> batches;
  };
  struct source {
    std::size_t phase = 0;
    /// Those whose last batch has not been fed.
    std::size_t producers = 0;
    bool is_answered_early = false;
    bool is_stream = false;
  };

  void give_credit(const wire::batch& batch) const;

  const run_layout& layout_;
  post& out_;
  commons& account_;
  std::vector<phase> phases_;
  std::map<std::uint32_t, source> by_edge_;
  alignment streams_;
  std::size_t phase_ = 0;
  /// The bytes of the next batch that have been fed.
  std::size_t offset_ = 0;
};

} // namespace partita::detail
