#pragma once

#include "partita/cluster/store/map_store.hpp"

namespace partita::detail {

/// Tells callers apart, for the order of their calls.
enum class caller_id : std::uintptr_t {};

/// Whether the caller waits for the call that it makes.
enum class manner : bool { blocking, asynchronous };

class map_state;

/// A call to one chain, from when it is made until it ends. A call to many partitions is one of
/// these for each.
class call {
public:
  virtual ~call() = default;

  /// Sets `bytes`. Throws if something cannot be serialized or is too large.
  virtual void measure() {}

  /// The call as live objects, if it concerns one key.
  virtual live_operation* live() noexcept { return nullptr; }

  /// Takes the result of the call, or of one slice. May throw.
  virtual void take(std::string_view result) = 0;

  /// The last thing that happens to a call, once.
  virtual void finish(std::optional<error> failure) noexcept = 0;

  bool is_read_only() const noexcept { return processor == nullptr || processor->style.read_only; }

  map_state* map = nullptr;
  /// The same, unless it ends at once, and so before the handle that it was made with.
  std::shared_ptr<const map_state> kept_map;
  /// Null if the call runs none.
  const processor_type* processor = nullptr;
  chain_id chain;
  wire::work work;
  std::uint16_t min_copies = 1;
  /// Whether its processor is offloaded, or its map has a backing store.
  bool is_slow = false;
  /// If it is timed, the calls that it counts for, and since when.
  std::uint16_t stands_for = 0;
  instant began;
  /// That of a live call is written only once it is needed.
  buffer body;
  /// What it counts against the bytes in flight.
  std::size_t bytes = 0;
  instant deadline;
  caller_id caller{};
  /// Whether its caller's later calls must wait for its end, as it may take several slices.
  bool holds_turn = false;
  /// Whether it ends after one slice, with `work.from` where the next would start.
  bool is_one_slice = false;
  /// A job or a listener bounds its own calls, and must not fail for want of room.
  bool is_self_bounded = false;
  /// If set, it ends once its node has been voted out since that version, as its job's run has. It
  /// waits for no bulk call of its caller.
  std::optional<epoch> tied_to;
};

using call_ptr = std::shared_ptr<call>;

} // namespace partita::detail
