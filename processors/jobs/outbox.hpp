#pragma once

#include "partita/processors/routine.hpp"

namespace partita {
namespace detail {

/// A processor's serialized items, in chunks that each fit a frame.
class output {
public:
  template <class T>
  void add(const T& item) {
    bytes_ += checked_size("item", item, limits::value_bytes);
    check_size("output of the job", bytes_, limits::job_output_bytes);
    oarchive{open_} << item;
    if (open_.size() >= limits::slice_bytes)
      sealed_.push_back(seal());
  }

  bool is_full() const noexcept { return !sealed_.empty(); }

  /// The oldest chunk; empty if there is none.
  std::string take() {
    if (sealed_.empty())
      return seal();
    auto chunk = std::move(sealed_.front());
    sealed_.pop_front();
    return chunk;
  }

private:
  std::string seal() {
    std::string chunk{open_.view()};
    open_.truncate(0);
    return chunk;
  }

  buffer open_;
  std::deque<std::string> sealed_;
  std::size_t bytes_ = 0;
};

} // namespace detail

/// Takes the items that a job's processor emits.
template <class T>
class outbox {
public:
  using value_type = T;

  explicit outbox(detail::output& out) : out_(out) {}

  /// Throws `too_large` for an item or a job that is past its limit.
  void push(const T& item) { out_.add(item); }

  /// Whether a processor that can stop and go on later should end its turn.
  bool full() const noexcept { return out_.is_full(); }

private:
  detail::output& out_;
};

} // namespace partita
