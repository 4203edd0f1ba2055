#pragma once

#include "partita/messages/wire/calls.hpp"
#include "partita/processors/routine.hpp"

#include <functional>

namespace partita::detail {

/// What one partition has answered, and where a scan of it goes on.
struct slice {
  std::string bytes;
  cursor next = 0;
};

/// A call of a source, a sink or a reader to one partition. Unless it settles, it ends after one
/// slice.
struct partition_call {
  /// Runs on any thread, once, and must not throw.
  using handler = std::function<void(std::optional<error>, slice)>;

  /// The version of the cluster map that its job's run was planned on.
  std::optional<epoch> planned;
  partition_id partition;
  wire::shape shape;
  const processor_type* processor;
  cursor from;
  std::string_view body;
  handler on_end;
};

} // namespace partita::detail
