#pragma once

// A job's graph, as it travels.

#include "partita/messages/ids.hpp"

#include <optional>
#include <string>
#include <vector>

namespace partita::wire {

/// An object of a registered type.
struct parcel {
  detail::type_id type{};
  /// The type's name, for a receiver that has to say what it lacks.
  std::string label;
  std::string bytes;

  void serialize(auto& ar, unsigned) { ar & type & label & bytes; }
};

/// What a vertex has to do with streams and event time.
struct stream_traits {
  /// It is a source that need not end, or after one. It takes part in snapshots.
  bool is_endless = false;
  /// It emits only once its input has ended.
  bool needs_end = false;
  /// It gives items their event time, or needs that.
  bool sets_time = false;
  bool needs_time = false;
  /// It wants a watermark at once whenever that passes a multiple of this.
  timestamp::duration grain = {};

  void serialize(auto& ar, unsigned) {
    ar & is_endless & needs_end & sets_time & needs_time & grain;
  }
};

struct vertex {
  std::string name;
  parcel meta_supplier;
  std::optional<std::uint32_t> local_parallelism = {};
  /// The meta-supplier of the processors that commit or discard what the vertex has staged.
  std::optional<parcel> settler = {};
  /// Whether a second run would read the same.
  bool is_replayable = true;
  stream_traits stream = {};

  void serialize(auto& ar, unsigned) {
    ar & name & meta_supplier & local_parallelism & settler & is_replayable & stream;
  }
};

enum class routing : std::uint8_t {
  unicast,
  partitioned,
  broadcast,
  isolated,
  all_to_one,
  fan_out,
  /// The consumer runs inside the producer's task, which calls it.
  fused,
};

struct edge {
  /// In place of a vertex.
  static constexpr std::uint32_t submitter = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint32_t input = 0;
  wire::routing routing = routing::unicast;
  bool is_distributed = false;
  bool is_buffered = false;
  /// The lowest is read first.
  int priority = 0;
  /// Serializes the items, and knows their keys. A fused edge needs none.
  parcel writer = {};
  /// Whether each item travels with its event time.
  bool is_timed = false;

  bool is_fused() const noexcept { return routing == routing::fused; }
  bool is_output() const noexcept { return to == submitter; }

  void serialize(auto& ar, unsigned) {
    ar & from & to & input & routing & is_distributed & is_buffered & priority & writer & is_timed;
  }
};

struct graph {
  std::vector<vertex> vertices;
  std::vector<edge> edges;

  void serialize(auto& ar, unsigned) { ar & vertices & edges; }
};

} // namespace partita::wire
