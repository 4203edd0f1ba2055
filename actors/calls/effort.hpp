#pragma once

#include "partita/messages/wire/frame.hpp"
#include "partita/processors/routine.hpp"

namespace partita::detail {

/// What handling a message is expected to take.
struct effort {
  /// Null if no processor runs, or if its time says nothing of single entries.
  const processor_type* processor = nullptr;
  std::int32_t entries = 1;
  bool is_small = true;
  /// Set if it runs on a slice of a bulk call.
  const processor_type* sliced = nullptr;
  /// Whether calls to other partitions are to go first.
  bool can_wait = false;
};

/// `bytes` is what the call carries.
effort effort_of(const wire::work& work, const processor_type* processor, std::size_t bytes);
effort effort_of(const wire::message& message, const catalog& types);

} // namespace partita::detail
