#pragma once

#include "partita/cluster/jobs/layout.hpp"

namespace partita::detail {

/// A pass over a task's processors, from the first to the last.
struct sweep {
  /// What they and then the consumers are told, if it is news.
  std::optional<wire::watermark> mark;
  /// The snapshot that they take, or 0.
  std::uint64_t barrier = 0;
};

/// Decides for a task in a stream when its source is read, and when a sweep is due.
class stream_pilot {
public:
  /// `producers` is null if the task has the source.
  stream_pilot(const run_layout& layout, task_link& task, watermark_merger* producers);

  void on(const wire::steer_job& order);

  bool may_read() const noexcept { return !is_resting_ && !is_stopped_ && !is_exhausted_; }
  bool is_exhausted() const noexcept { return is_exhausted_; }
  bool is_to_finish() const noexcept { return is_to_finish_; }
  bool has_barrier() const noexcept { return ordered_.has_value(); }

  /// What one call of the source's `complete` has come to.
  struct reading {
    bool has_emitted;
    bool has_called;
    bool has_ended;
  };
  std::optional<sweep> after(reading done);

  /// For how long the source has begun to rest, if it has.
  std::optional<std::chrono::nanoseconds> take_rest() noexcept { return std::exchange(rest_, {}); }
  void wake() noexcept { is_resting_ = false; }

  /// The sweep for the barrier that a source has been ordered to send.
  sweep take_barrier();
  /// A batch has been fed. Processors that hold items for speed give them up if no other `follows`.
  std::optional<sweep> after_batch(std::uint64_t barrier, bool follows);

private:
  std::optional<wire::watermark> news(bool is_urgent);

  task_link& task_;
  watermark_merger* producers_;
  /// All windows close at multiples of it. Zero if there are none.
  timestamp::duration grain_{};
  wire::watermark told_;
  instant told_at_{};

  std::optional<wire::steer_job> ordered_;
  std::optional<std::chrono::nanoseconds> rest_;
  std::chrono::nanoseconds back_off_{};
  bool is_resting_ = false;
  bool is_stopped_ = false;
  bool is_exhausted_ = false;
  bool is_to_finish_ = false;
};

} // namespace partita::detail
