#pragma once

#include <deque>
#include <mutex>

namespace partita::detail {

class partition_actor;

/// The partitions that have only slices of bulk calls to do. It hands a few at a time to the
/// scheduler, so that a call to one key does not wait there behind all of them. Any thread may
/// call.
class backlog {
public:
  explicit backlog(std::size_t slots) : free_slots_(slots) {}

  void add(partition_actor& deferred);
  /// One that it has handed on has done a slice.
  void free_slot();

private:
  void hand_on();

  std::mutex mutex_;
  std::deque<partition_actor*> waiting_;
  std::size_t free_slots_;
};

} // namespace partita::detail
